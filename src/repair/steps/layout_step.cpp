#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "record/reader.h"
#include "repair/steps/step.h"

namespace weir::repair {
namespace {

using record::Layout;
using LayoutChange = std::function<void(Layout&)>;

template <typename Enum>
Enum ChooseByName(const Setting& setting, const std::vector<Enum>& choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const Enum choice : choices) names.emplace_back(Name(choice));
  return choices[std::find(names.begin(), names.end(), setting.AsChoice(names)) - names.begin()];
}

template <typename T>
LayoutChange Assigning(T Layout::* member, const T& value) {
  return [member, value](Layout& layout) { layout.*member = value; };
}

// Columns that `order` does not name follow the others, so none is lost.
void OrderColumns(std::vector<std::string>& columns, const std::vector<std::string>& order) {
  const auto rank = [&](const std::string& column) { return std::find(order.begin(), order.end(), column); };
  if (columns.empty()) columns = order;
  std::stable_sort(columns.begin(), columns.end(),
                   [&](const std::string& a, const std::string& b) { return rank(a) < rank(b); });
}

LayoutChange ParseLayoutChange(const Setting& entry) {
  using record::Compression;
  using record::Format;
  const std::string& key = entry.key();
  if (key == "format") {
    return Assigning(&Layout::format,
                     ChooseByName<Format>(entry, {Format::kJsonLines, Format::kJson, Format::kCsv}));
  }
  if (key == "encoding") return Assigning(&Layout::encoding, record::ParseEncoding(entry));
  if (key == "compression") {
    const std::string name = entry.AsChoice({"none", "gzip", "zstd"});
    return Assigning(&Layout::compression, name == "none"   ? Compression::kNone
                                           : name == "gzip" ? Compression::kGzip
                                                            : Compression::kZstd);
  }
  if (key == "delimiter") {
    const std::string delimiter = entry.AsString() == "tab" ? "\t" : entry.AsString();
    if (delimiter.size() != 1 || delimiter.find_first_of("\"\r\n") == 0)
      entry.Refuse("must be one character, or tab");
    return Assigning(&Layout::delimiter, delimiter[0]);
  }
  if (key == "wrapper") return Assigning(&Layout::wrapper, entry.AsString());
  if (key == "byte_order_mark") return Assigning(&Layout::byte_order_mark, entry.AsBool());
  if (key == "crlf") return Assigning(&Layout::crlf, entry.AsBool());
  if (key == "decimal_comma") return Assigning(&Layout::decimal_comma, entry.AsBool());
  return [order = entry.AsStrings()](Layout& layout) { OrderColumns(layout.columns, order); };
}

}  // namespace

Step ParseLayout(const Setting& setting) {
  setting.AllowKeys({"format", "compression", "encoding", "byte_order_mark", "crlf", "delimiter",
                     "decimal_comma", "columns", "wrapper"});
  std::vector<LayoutChange> changes;
  std::vector<std::string> words;
  for (const Setting& entry : setting.Entries()) {
    changes.push_back(ParseLayoutChange(entry));
    words.push_back(entry.key() == "columns" ? "the given column order"
                                             : entry.key() + " " + entry.AsJson().Dump());
  }
  if (changes.empty()) setting.Refuse("say what changes, as in {delimiter: \",\"}");
  Step step{.description = "write batches with " + ListInWords(words)};
  step.relayout = [changes](Layout& layout, bool) {
    for (const LayoutChange& change : changes) change(layout);
  };
  return step;
}

}  // namespace weir::repair
