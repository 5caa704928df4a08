#include "sources/increment.h"

#include <algorithm>
#include <unordered_map>

#include "base/hash.h"
#include "base/text.h"
#include "record/columnar.h"
#include "record/writer.h"
#include "sources/cursor.h"

namespace weir::sources {
namespace {

using RecordCounts = std::unordered_map<uint64_t, int64_t>;

// The records of this run that the next may give again, by hash.
class Overlap {
 public:
  static RecordCounts Decode(const std::string& stored) {
    RecordCounts counts;
    const std::string bytes = FromBase64(stored);
    for (size_t at = 0; at + 8 <= bytes.size(); at += 8) {
      uint64_t hash = 0;
      for (size_t i = 0; i < 8; ++i) hash = hash << 8 | static_cast<unsigned char>(bytes[at + i]);
      ++counts[hash];
    }
    return counts;
  }

  // A small run is kept whole, since a query may reach further back than it was asked to. A large one
  // sheds what lies before the look-back.
  void Add(uint64_t hash, const std::optional<CursorValue>& value, const CursorValue& greatest,
           int64_t lookback) {
    records_.push_back({hash, value});
    if (records_.size() < shed_at_) return;
    const CursorValue from = greatest.Minus(lookback);
    std::erase_if(records_, [&](const Seen& seen) { return seen.value && *seen.value < from; });
    shed_at_ = std::max(shed_at_, 2 * records_.size());
  }

  std::string Encode() const {
    std::string bytes;
    for (const Seen& seen : records_) {
      for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(seen.hash >> shift);
    }
    return ToBase64(bytes);
  }

  int64_t CountFrom(const CursorValue& from) const {
    return std::ranges::count_if(records_,
                                 [&](const Seen& seen) { return seen.value && !(*seen.value < from); });
  }

 private:
  struct Seen {
    uint64_t hash = 0;
    std::optional<CursorValue> value;
  };
  std::vector<Seen> records_;
  size_t shed_at_ = 100000;
};

// A table's row stays the same row when a column is renamed, or added without values.
uint64_t IdentityOf(const record::Record& record, const record::Layout& layout) {
  if (!layout.columnar()) return Hash64(record.raw);
  std::span<const record::Cell> cells = record.cells;
  while (!cells.empty() && cells.back().type == Json::Type::kNull) cells = cells.first(cells.size() - 1);
  uint64_t hash = 0;
  for (const record::Cell& cell : cells)
    hash = 31 * hash + Hash64(cell.text) + static_cast<uint64_t>(cell.type);
  return hash;
}

std::string_view TextAt(const record::Record& record, const record::FieldTable& fields,
                        const FieldPath& path) {
  const auto cell = std::ranges::find_if(
      record.cells, [&](const record::Cell& one) { return fields.path(one.field) == path; });
  return cell == record.cells.end() ? "" : cell->text;
}

// A stored cursor counts only for the field that it was read from.
std::string GreatestSoFar(const CursorOptions& cursor, const Json& state) {
  return state["cursor_field"].text() == cursor.field.str() ? state["cursor"].text() : "";
}

}  // namespace

const Json& ValueAtKeys(const Json& document, const FieldPath& path) {
  const Json* value = &document;
  for (const FieldPath::Step& step : path.steps()) value = &(*value)[step.key];
  return *value;
}

Increment::Increment(std::optional<CursorOptions> cursor, const SourceContext& context, SourceIntake& intake)
    : cursor_(std::move(cursor)),
      context_(context),
      intake_(intake),
      state_(intake.State()),
      output_(context.files, context.PrepareSpool()) {}

Increment::~Increment() {
  try {
    context_.files.Remove(context_.spool_path);
    context_.files.Remove(context_.spool_path + ".new");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next run replaces them.
  }
}

std::string Increment::From() const {
  if (!cursor_) return {};
  const CursorOptions& cursor = *cursor_;
  const auto greatest = CursorValue::Parse(GreatestSoFar(cursor, state_));
  if (!greatest) return cursor.start;
  return std::max(greatest->Minus(cursor.lookback), *CursorValue::Parse(cursor.start)).text();
}

std::unique_ptr<record::Reader> Increment::ReadOutput() const {
  return record::ReadBatchFile(context_.files, {context_.spool_path, name_hint_}, context_.read);
}

std::vector<bool> Increment::FindNewRecords(Json& state, std::vector<SourceNotice>& notices) const {
  const CursorOptions& cursor = *cursor_;
  const CursorValue start = *CursorValue::Parse(cursor.start);
  CursorValue greatest = CursorValue::Parse(GreatestSoFar(cursor, state)).value_or(start);
  // One record dated far ahead would otherwise hide everything up to its date.
  const CursorValue tomorrow = *CursorValue::Parse(FormatTime(context_.clock.Now() + std::chrono::days(1)));
  RecordCounts landed = Overlap::Decode(state["landed"].text());
  Overlap overlap;
  std::vector<bool> fresh;
  const CursorValue reached = greatest;
  std::vector<size_t> behind;  // The records that do not pass it.
  int64_t unusable = 0;

  const auto reader = ReadOutput();
  for (record::Record record; reader->Next(record);) {
    if (!record.readable()) {
      Fail(ErrorCode::kInvalid,
           "line {} of the source's output cannot be read ({}), so its cursor stays at {}", record.line,
           record.problem, greatest.text());
    }
    auto value = CursorValue::Parse(TextAt(record, reader->fields(), cursor.field));
    if (value && (value->is_time() != start.is_time() || (value->is_time() && tomorrow < *value)))
      value.reset();
    if (value) greatest = std::max(greatest, *value);
    unusable += value ? 0 : 1;
    const uint64_t hash = IdentityOf(record, reader->layout());
    overlap.Add(hash, value, greatest, cursor.lookback);
    if (value && !(reached < *value)) behind.push_back(fresh.size());
    const auto seen = landed.find(hash);
    fresh.push_back(seen == landed.end() || seen->second-- <= 0);
  }
  if (unusable > 0) {
    notices.push_back(
        {"cursor", fmt::format("in {} the cursor field {} is missing, in the future or not like '{}'; "
                               "such records land, but do not move the cursor",
                               Count(unusable, "record"), cursor.field.str(), cursor.start)});
  }
  // After ALTER TABLE every row may look new. If as many lie behind the cursor as before, they are the same.
  const record::Layout& layout = reader->layout();
  const std::string columns = layout.columnar() ? Sha256Hex(record::SaveColumns(*layout.schema)) : "";
  if (state["columns"].text() != columns && state["behind"].IntOr(-1) == std::ssize(behind)) {
    for (const size_t place : behind) fresh[place] = false;
  }
  if (std::ranges::count(fresh, true) == 0) return {};
  state.Set("columns", columns);
  state.Set("behind", overlap.CountFrom(greatest.Minus(cursor.lookback)));
  state.Set("cursor_field", cursor.field.str());
  state.Set("cursor", greatest.text());
  state.Set("landed", overlap.Encode());
  return fresh;
}

void Increment::WriteRecords(const std::vector<bool>& chosen, const std::string& path) const {
  const auto reader = ReadOutput();
  FileSink file(context_.files, path);
  std::unique_ptr<record::Writer> writer;
  for (record::Record record; reader->Next(record);) {
    if (!chosen.at(record.index)) continue;
    if (!writer) writer = record::OpenWriter(file, reader->layout());
    writer->WriteRaw(record.raw);
  }
  writer->Finish();
  file.Close();
}

std::vector<SourceNotice> Increment::Land(std::string_view stem, std::string name_hint,
                                          const Json& remember) {
  name_hint_ = std::move(name_hint);
  output_.Close();
  Json state = state_.is_null() ? Json::Object() : state_;
  for (const Json::Member& member : remember.members()) state.Set(member.key, member.value);

  std::vector<SourceNotice> notices;
  std::string path = context_.spool_path;
  const auto reader = ReadOutput();
  record::Record first;
  bool has_news = reader->Next(first);
  if (has_news && cursor_) {
    const std::vector<bool> fresh = FindNewRecords(state, notices);
    has_news = !fresh.empty();
    if (std::ranges::count(fresh, false) > 0) WriteRecords(fresh, path += ".new");
  } else if (has_news) {
    const std::string sha256 = Sha256Hex(*OpenSource(context_.files, path));
    has_news = sha256 != state["sha256"].text();
    state.Set("sha256", sha256);
  }

  if (has_news) {
    const int64_t run = state.Set("batches", state["batches"].IntOr(0) + 1).AsInt();
    intake_.Land(fmt::format("{}-{}.{}", stem, run, Name(reader->layout().format)),
                 *OpenSource(context_.files, path), state);
  } else if (state != state_) {
    intake_.Save(state);
  }
  return notices;
}

}  // namespace weir::sources
