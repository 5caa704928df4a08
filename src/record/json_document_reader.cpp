#include <utility>

#include "base/error.h"

#include "record/batch_reader.h"
#include "record/byte_search.h"
#include "record/json_flattener.h"
#include "record/json_shape.h"
#include "record/json_skipper.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

// Reads the items of an array, or a run of objects, one at a time.
class JsonDocumentReader final : public BatchReader {
 public:
  JsonDocumentReader(std::unique_ptr<Input> input, Layout layout, const JsonShape& shape)
      : BatchReader(std::move(input), std::move(layout)) {
    layout_.bare_objects = shape.kind == JsonShape::Kind::kObjects;
    if (shape.kind != JsonShape::Kind::kWrapped) return;
    const std::string_view text = input_->view();
    envelope_ =
        std::make_shared<Envelope>(Envelope{shape.wrapper, std::string(text.substr(0, shape.array_start))});
    if (shape.array_end != std::string::npos) envelope_->after = text.substr(shape.array_end);
    layout_.wrapper = shape.wrapper;
    layout_.envelope = envelope_;
    Take(shape.array_start);
  }

 private:
  enum class Place { kOutside, kAtFirstItem, kAfterItem, kAfterComma, kDone };

  bool Advance() override {
    while (place_ != Place::kDone) {
      if (!SkipSpace()) return EndOfInput();
      record_.line = line_;
      const char next = input_->view().front();
      if (place_ == Place::kOutside) {
        if (layout_.bare_objects) return next == '{' ? Item() : Rest("this is not a JSON object");
        if (next != '[') return Rest("text follows the end of the JSON array");
        place_ = Place::kAtFirstItem;
        Take(1);
      } else if (next == ']') {
        if (CloseArray()) return true;
      } else if (next == ',') {
        const bool expected = std::exchange(place_, Place::kAfterComma) == Place::kAfterItem;
        Take(1);
        if (!expected) return Unreadable(",", "bad JSON: a comma stands where a record should");
      } else {
        const bool comma_missing = std::exchange(place_, Place::kAfterItem) == Place::kAfterItem;
        Item();
        if (comma_missing && record_.readable())
          Unreadable(record_.raw, "bad JSON: no comma before this record");
        return true;
      }
    }
    return false;
  }

  bool Item() {
    size_t size = flattener_.Flatten(input_->view(), /*alone=*/false, record_);
    if (size == 0) {
      // Either the record is bad, or the rest of it is not in view yet.
      JsonSkipper skipper;
      for (size_t seen = 0;;) {
        size = skipper.Feed(input_->view().substr(seen));
        if (size != std::string_view::npos) {
          size += seen;
          break;
        }
        seen = input_->view().size();
        if (seen > kMaxRecordBytes) return SkipLargeItem(skipper);
        if (!input_->More()) return CutShort();
      }
      flattener_.Flatten(input_->view(), /*alone=*/false, record_);
    }
    record_.raw = input_->view().substr(0, size);
    if (size > kMaxRecordBytes) TooLarge(record_.raw);
    Take(size);
    return true;
  }

  bool SkipLargeItem(JsonSkipper& skipper) {
    TooLarge(input_->view());
    size_t rest = std::string_view::npos;
    while (rest == std::string_view::npos) {
      Take(input_->view().size());
      if (!input_->More()) return true;
      rest = skipper.Feed(input_->view());
    }
    Take(rest);
    return true;
  }

  bool CutShort() {
    place_ = Place::kDone;
    if (ReportDamage()) return true;
    flattener_.Flatten(input_->view(), /*alone=*/false, record_);
    return Unreadable(input_->view(),
                      fmt::format("the document ends inside this record ({})", record_.problem));
  }

  // True if that leaves a problem to report.
  bool CloseArray() {
    if (place_ == Place::kAfterComma) {
      place_ = Place::kAfterItem;
      return Unreadable(",", "bad JSON: a comma follows the last record");
    }
    Take(1);
    place_ = envelope_ ? Place::kDone : Place::kOutside;
    if (!envelope_) return false;
    const std::string_view after = input_->Want(kMaxRecordBytes + 1);
    if (after.size() > kMaxRecordBytes) {
      return Rest(
          fmt::format("more than {} MiB follow the array `{}`; if the records are elsewhere, set "
                      "`read: {{wrapper: PATH}}`",
                      kMaxRecordMiB, layout_.wrapper));
    }
    if (ReportDamage()) return true;
    try {
      Json::Parse(fmt::format("{}[]{}", envelope_->before, after));
    } catch (const Error&) {
      envelope_->wrapper.clear();
      return Unreadable(after, "bad JSON: the document around the records is cut short or malformed");
    }
    if (envelope_->after.empty()) envelope_->after = after;
    return false;
  }

  bool EndOfInput() {
    const bool in_array = std::exchange(place_, Place::kDone) != Place::kOutside;
    record_.line = line_;
    return ReportDamage() ||
           (in_array &&
            Unreadable({}, "the document ends before its array is closed; records may be missing"));
  }

  bool Rest(std::string_view cause) {
    place_ = Place::kDone;
    const std::string_view rest = input_->Want(kExcerptBytes).substr(0, kExcerptBytes);
    return Unreadable(rest, fmt::format("{}, so the rest cannot be read", cause));
  }

  bool SkipSpace() {
    do {
      Take(SkipJsonSpace(input_->view()));
    } while (input_->view().empty() && input_->More());
    return !input_->view().empty();
  }

  void Take(size_t bytes) {
    line_ += CountByte(input_->view().substr(0, bytes), '\n');
    input_->Consume(bytes);
  }

  JsonFlattener flattener_{fields_};
  Place place_ = Place::kOutside;
  std::shared_ptr<Envelope> envelope_;
};

}  // namespace

std::unique_ptr<Reader> OpenJson(std::unique_ptr<Input> input, Layout layout, const ReadOptions& options,
                                 bool named_json) {
  const JsonShape shape = FindJsonShape(*input, options, named_json);
  if (shape.kind == JsonShape::Kind::kLines) return OpenJsonLines(std::move(input), std::move(layout));
  layout.format = Format::kJson;
  if (!shape.problem.empty()) {
    const std::string problem = input->damage().empty() ? shape.problem : input->damage();
    return OpenUnreadable({std::string(input->view().substr(0, kExcerptBytes)), 1, problem},
                          std::move(layout));
  }
  return std::make_unique<JsonDocumentReader>(std::move(input), std::move(layout), shape);
}

}  // namespace weir::record
