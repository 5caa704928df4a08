#include "cli/tables.h"

#include "base/error.h"

namespace weir::cli {

std::optional<table::Query> TableArgument(const Invocation& invocation) {
  const Json& given = invocation.arguments;
  const std::vector<std::string> paths = given["path"].AsStrings();
  std::optional<table::Address> address = paths.size() == 1 ? table::AddressIn(paths[0]) : std::nullopt;
  if (paths.size() == 1 && !given["driver"].is_null())
    address = table::Address{.driver = given["driver"].text(), .location = paths[0]};
  if (!address && !given["table"].is_null()) {
    Fail(ErrorCode::kInvalid,
         "--table goes with one database: a URL such as postgresql://HOST/NAME, or a DuckDB or SQLite file "
         "that exists");
  }
  if (!address) return {};
  return table::Query{.address = *address,
                      .table = given["table"].is_null() ? table::OnlyTable(*address) : given["table"].text(),
                      .column = given["time"].text()};
}

}  // namespace weir::cli
