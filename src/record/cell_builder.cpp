#include "record/cell_builder.h"

#include "base/error.h"
#include "base/text.h"
#include "record/encoding.h"
#include "record/input.h"
#include "record/read_limits.h"

namespace weir::record {

void CellBuilder::Start() {
  cells_.clear();
  cell_texts_.clear();
  keys_.clear();
  key_texts_.clear();
  text_.clear();
  problem_.clear();
  last_field_ = 0;
  depth_ = 0;
}

void CellBuilder::Spoil(std::string problem) {
  if (problem_.empty()) problem_ = std::move(problem);
}

void CellBuilder::Finish(Record& record) {
  record.problem = problem_;
  if (!problem_.empty()) {
    cells_.clear();
    keys_.clear();
  }
  text_.append(kCellPadding, '\0');
  auto text = [&](Span span) { return std::string_view(text_).substr(span.offset, span.size); };
  for (size_t cell = 0; cell < cells_.size(); ++cell) cells_[cell].text = text(cell_texts_[cell]);
  for (size_t key = 0; key < keys_.size(); ++key) keys_[key].key = text(key_texts_[key]);
  record.cells = cells_;
  record.keys = keys_;
}

CellBuilder::Span CellBuilder::Keep(std::string_view text) {
  if (text_.size() + text.size() > 4 * kMaxRecordBytes) {
    throw BadData(fmt::format("its values come to more than {} MiB", 4 * kMaxRecordMiB));
  }
  text_ += text;
  return {text_.size() - text.size(), text.size()};
}

void CellBuilder::Add(FieldId field, Json::Type type, std::string_view text) {
  if (cells_.size() == kMaxBinaryValues) {
    throw BadData(fmt::format("it has more than {}, the limit", Count(kMaxBinaryValues, "value")));
  }
  cell_texts_.push_back(Keep(text));
  cells_.push_back({.field = field, .type = type});
}

void CellBuilder::AddText(FieldId field, std::string_view utf8) {
  if (FindInvalidUtf8(utf8) != std::string_view::npos) {
    Spoil(fmt::format("the string in `{}` is not UTF-8", fields_.path(field).str()));
  }
  Add(field, Json::Type::kString, utf8);
}

size_t CellBuilder::Open(FieldId field, Json::Type type) {
  if (++depth_ > kMaxDepth)
    throw BadData(fmt::format("it is nested more than {} deep, the limit", kMaxDepth));
  if (field != 0) Add(field, type);
  return cells_.size() - 1;
}

void CellBuilder::Close(size_t cell, uint32_t size) {
  if (--depth_ > 0) cells_[cell].size = size;
}

FieldId CellBuilder::Member(FieldId object, std::string_view key) {
  return fields_.is_map(object) ? MapValue(object, key) : last_field_ = fields_.Child(object, key);
}

FieldId CellBuilder::MapValue(FieldId map, std::string_view key) {
  if (FindInvalidUtf8(key) != std::string_view::npos) {
    Spoil(fmt::format("a key in `{}` is not UTF-8", fields_.path(map).str()));
  }
  key_texts_.push_back(Keep(key));
  keys_.push_back({.cell = static_cast<uint32_t>(cells_.size())});
  return last_field_ = fields_.Values(map);
}

std::string CellBuilder::LastPath() const {
  return last_field_ == 0 ? "" : fmt::format(" at `{}`", Shorten(fields_.path(last_field_).str(), 80));
}

}  // namespace weir::record
