#pragma once

#include <string>
#include <string_view>

#include "analyzer/diagnose/diagnosis.h"

// The pictures of the HTML page, styled by page.css. Each is empty if there is nothing to draw.
namespace inquest {

// Safe both as an element's text and in a quoted attribute.
std::string html_escaped(std::string_view text);

// The groups' stacks, joined where they have the same callers.
std::string stack_tree(const Diagnosis& diagnosis);

// A cell for each process, by node.
std::string rank_map(const Diagnosis& diagnosis);

// The buffer that is to blame, against its allocation and the fault address.
std::string buffer_picture(const Diagnosis& diagnosis);

}  // namespace inquest
