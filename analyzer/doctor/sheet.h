#pragma once

#include <string>
#include <vector>

#include "analyzer/doctor/examination.h"
#include "analyzer/report/redact/redactor.h"

// An examination in words and tables, which the formats for people only lay out.
namespace inquest::doctor {

struct Cell {
  std::string text;
  Outcome outcome = Outcome::skipped;  // for its colour
};

struct Table {
  std::string title;
  std::vector<std::vector<Cell>> rows;  // the first names the columns
  std::vector<std::string> notes;
};

struct Account {
  std::string title;
  std::string text;  // laid out for a terminal
};

struct Sheet {
  Cell verdict;
  std::string setup;
  std::vector<Table> tables;
  std::vector<Account> problems;
  std::string note;  // what was redacted
};

// "Not healthy: 1 failure, with a fix that was seen to work".
std::string verdict_of(const Examination& examination);

Sheet make_sheet(const Examination& examination);

// Returns what was replaced.
std::vector<Replacement> redact(Sheet& sheet, const Examination& examination, const Catalogue& catalogue,
                                Audience audience);

}  // namespace inquest::doctor
