#pragma once

#include <string>

// Tells a ticket from another under the same name, and knows it again under another.
namespace inquest::gui {

// It stays the same when the ticket is moved. Empty if the ticket is empty or cannot be read.
std::string identity_of(const std::string& path);

// Whether the ticket that had this identity is at the path, perhaps with more text or more nodes' records.
bool has_identity(const std::string& path, const std::string& identity);

}  // namespace inquest::gui
