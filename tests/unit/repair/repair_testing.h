#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "repair/repair.h"

namespace weir::repair {

inline Repair ParseRepair(const std::string& text, const std::string& program = "") {
  return Repair::Parse(text, "fix.yaml",
                       [program](const std::string&, const std::string&) { return program; });
}

inline std::vector<Row> ApplyTo(const Repair& repair, const std::vector<std::string>& records,
                                const Workspace& workspace = {}) {
  std::vector<Json> values;
  values.reserve(records.size());
  for (const std::string& record : records) values.push_back(Json::Parse(record));
  std::vector<Row> rows;
  const std::unique_ptr<Rows> applied = repair.Apply(RowsOf(values), workspace);
  for (Row row; applied->Next(row);) rows.push_back(row);
  return rows;
}

inline std::string ErrorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace weir::repair
