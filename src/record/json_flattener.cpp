#include "record/json_flattener.h"

#include <algorithm>
#include <charconv>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "record/byte_search.h"
#include "record/encoding.h"
#include "record/input.h"
#include "record/json_skipper.h"
#include "record/read_limits.h"

// Each parsing function returns where it stopped, or null after setting problem_.
namespace weir::record {
namespace {

constexpr int kMaxKeyRepeats = 100;
constexpr size_t kKeysToJudgeAMap = 32;

// The next quote, backslash, control character or byte beyond ASCII.
inline const char* NextStringStop(const char* at) {
  for (;; at += ByteBlock::kSize) {
    const ByteBlock block(at);
    const uint32_t stops = block.Equal('"') | block.Equal('\\') | block.Outside(' ');
    if (stops != 0) return at + std::countr_zero(stops);
  }
}

inline const char* SkipDigits(const char* at) {
  for (;; at += ByteBlock::kSize) {
    const uint32_t others = ByteBlock(at).Digits() ^ ByteBlock::kAll;
    if (others != 0) return at + std::countr_zero(others);
  }
}

bool ReadUnicodeEscape(const char* at, uint32_t& code) {
  return at[0] == '\\' && at[1] == 'u' && std::from_chars(at + 2, at + 6, code, 16).ptr == at + 6;
}

// Messages quote no more than this of a record, which may hold sensitive values.
std::string FirstCharacter(std::string_view text) {
  return Printable(text.substr(0, std::max<size_t>(text.empty() ? 0 : Utf8Length(text), 1)));
}

std::string NotAnObject(std::string_view text) {
  if (text.starts_with('[')) return "a record must be a JSON object, and this is an array";
  if (text.starts_with('<')) return "this is HTML or XML, not JSON; the source may have sent an error page";
  return fmt::format("a record must be a JSON object, and this starts with `{}`", FirstCharacter(text));
}

[[noreturn, gnu::cold]] void RefuseDepth() {
  throw BadData(fmt::format("the record is nested more than {} deep, the limit", kMaxDepth));
}

}  // namespace

size_t JsonFlattener::Flatten(std::string_view text, bool alone, Record& record) {
  text_ = text;
  const size_t known_fields = fields_.size();
  if (guesses_.size() < known_fields) AddGuesses();
  const char* end = nullptr;
  do {
    became_map_ = false;
    end = Root(alone);
    if (end == nullptr && (became_map_ || fields_.size() > known_fields)) {
      ResetGuesses(became_map_ ? fields_.size() : known_fields);
    }
  } while (became_map_);

  const bool readable = end != nullptr;
  record.problem = readable ? std::string_view() : problem_;
  record.cells = {cells_.data(), readable ? cell_count() : 0};
  record.keys = {keys_.data(), readable ? keys_.size() : 0};
  return readable ? end - text.data() : 0;
}

const char* JsonFlattener::Root(bool alone) {
  next_cell_ = cells_.data();
  keys_.clear();
  unescaped_.clear();
  const char* at = Space(text_.begin());
  if (*at != '{') {
    problem_ = NotAnObject(text_.substr(at - text_.data()));
    return nullptr;
  }
  try {
    uint32_t size = 0;
    at = Object(at, 0, 1, size);
  } catch (const BadData& bad) {
    problem_ = bad.what();
    became_map_ = fields_.MakeRoom();
    return nullptr;
  }
  if (at == nullptr || !alone || Space(at) == text_.end()) return at;
  return Expected(Space(at), "the end of the line");
}

inline const char* JsonFlattener::Space(const char* at) const {
  while (static_cast<uint8_t>(*at) <= ' ' && at < text_.end() && IsJsonSpace(*at)) ++at;
  return at;
}

[[gnu::always_inline]] inline bool JsonFlattener::Matches(FieldId field, const char* at) const {
  const Guess& guess = guesses_[field];
  const uint32_t length = std::countr_one(ByteBlock(at).Equal(ByteBlock(guess.token)));
  // A size of zero wraps around, and matches nothing.
  return guess.token_size - 1 < length || (length == ByteBlock::kSize && MatchesLongKey(field, at));
}

bool JsonFlattener::MatchesLongKey(FieldId field, const char* at) const {
  const Guess& guess = guesses_[field];
  const uint32_t same = ByteBlock(at).Equal(ByteBlock(guess.token)) |
                        ByteBlock(at + ByteBlock::kSize).Equal(ByteBlock(guess.token + ByteBlock::kSize))
                            << 16;
  const uint32_t length = std::countr_one(same);
  if (length >= guess.token_size) return guess.token_size != 0;
  if (length < sizeof guess.token) return false;
  const std::string& key = fields_.path(field).steps().back().key;
  const std::string_view rest(at + 1, text_.end());
  return rest.starts_with(key) && rest.substr(key.size()).starts_with("\":");
}

[[gnu::always_inline]] inline const char* JsonFlattener::String(const char* at, std::string_view& text) {
  const char* start = at + 1;
  at = NextStringStop(start);
  if (*at != '"') [[unlikely]] {
    return UnusualString(start, at, text);
  }
  text = {start, at};
  return at + 1;
}

[[gnu::always_inline]] inline const char* JsonFlattener::Number(const char* at) {
  const char* digits = at + (*at == '-');
  if (!IsAsciiDigit(*digits)) return Expected(at, "a value");
  at = SkipDigits(digits);
  if (*digits == '0' && at - digits > 1) return Refuse(digits, "a number starts with a needless 0");
  if (*at == '.') {
    if (!IsAsciiDigit(at[1])) return Expected(at + 1, "a digit");
    at = SkipDigits(at + 1);
  }
  if ((*at | 0x20) == 'e') {
    at += 1 + (at[1] == '+' || at[1] == '-');
    if (!IsAsciiDigit(*at)) return Expected(at, "a digit");
    at = SkipDigits(at);
  }
  return at;
}

[[gnu::always_inline]] inline const char* JsonFlattener::Value(const char* at, FieldId field, int depth) {
  if (next_cell_ == std::to_address(cells_.end())) [[unlikely]] {
    GrowCells();
  }
  Cell& cell = *next_cell_++;
  cell.field = field;
  cell.size = 0;
  if (*at == '"') {
    cell.type = Json::Type::kString;
    return String(at, cell.text);
  }
  if (*at <= '9') {
    const char* end = Number(at);
    cell.type = Json::Type::kNumber;
    if (end != nullptr) cell.text = {at, end};
    return end;
  }
  cell.text = {};
  if (*at == '{' || *at == '[') return Container(at, field, depth + 1);
  if (std::memcmp(at, "null", 4) == 0) {
    cell.type = Json::Type::kNull;
    return at + 4;
  }
  const bool is_true = std::memcmp(at, "true", 4) == 0;
  if (!is_true && std::memcmp(at, "false", 5) != 0) return Expected(at, "a value");
  cell.type = Json::Type::kBool;
  cell.text = {at, is_true ? 4U : 5U};
  return cell.text.end();
}

void JsonFlattener::GrowCells() {
  const size_t count = cell_count();
  cells_.resize(count * 2 + 64);
  next_cell_ = &cells_[count];
}

[[gnu::always_inline]] inline const char* JsonFlattener::Container(const char* at, FieldId field, int depth) {
  if (depth > kMaxDepth) RefuseDepth();
  const size_t cell = cell_count() - 1;
  const bool is_object = *at == '{';
  uint32_t size = 0;
  at = is_object ? Object(at, field, depth, size) : Array(at, field, depth, size);
  cells_[cell].type = is_object ? Json::Type::kObject : Json::Type::kArray;
  cells_[cell].size = size;
  return at;
}

const char* JsonFlattener::Object(const char* at, FieldId field, int depth, uint32_t& size) {
  if (guesses_[field].first == 0 && !guesses_[field].map) MakeMapIfKeyedByIds(at, field);
  at = Space(at + 1);
  if (*at == '}') return at + 1;
  const bool map = guesses_[field].map;
  const uint64_t object = ++objects_;
  const size_t known_fields = guesses_.size();
  FieldId previous = 0;
  FieldId member = map ? 0 : guesses_[field].first;
  for (size = 1;; ++size) {
    if (Matches(member, at)) [[likely]] {
      at += guesses_[member].token_size;
    } else {
      FieldId found = 0;  // Apart from `member`, which can then stay in a register.
      at = map ? MapKey(at, field, found) : UnexpectedKey(at, field, previous, found);
      if (at == nullptr) return nullptr;
      member = found;
    }
    previous = member;
    if (guesses_[member].object == object && !map) [[unlikely]] {
      member = RepeatedKey(member, object);
    }
    guesses_[member].object = object;
    at = Value(Space(at), member, depth);
    if (at == nullptr) return nullptr;
    if (*at != ',') {
      at = Space(at);
      if (*at != ',') break;
    }
    at = Space(at + 1);
    member = guesses_[previous].next;
  }
  if (*at != '}') return Expected(at, "`,` or `}`");
  if (guesses_.size() > known_fields && !map && fields_.ReviewKeys(field, size)) {
    became_map_ = true;
    return nullptr;
  }
  return at + 1;
}

const char* JsonFlattener::Array(const char* at, FieldId field, int depth, uint32_t& size) {
  at = Space(at + 1);
  if (*at == ']') return at + 1;
  FieldId items = guesses_[field].items;
  if (items == 0) {
    items = guesses_[field].items = fields_.Items(field);
    AddGuesses();
  }
  for (size = 1;; ++size) {
    at = Value(at, items, depth);
    if (at == nullptr) return nullptr;
    at = Space(at);
    if (*at != ',') return *at == ']' ? at + 1 : Expected(at, "`,` or `]`");
    at = Space(at + 1);
  }
}

const char* JsonFlattener::Key(const char* at, std::string_view& key) {
  if (*at != '"') return Expected(at, "a key in double quotes");
  at = String(at, key);
  if (at == nullptr) return nullptr;
  at = Space(at);
  return *at == ':' ? at + 1 : Expected(at, "`:`");
}

const char* JsonFlattener::MapKey(const char* at, FieldId map, FieldId& field) {
  keys_.push_back({.cell = static_cast<uint32_t>(cell_count())});
  field = fields_.Values(map);
  if (field >= guesses_.size()) AddGuesses();
  return Key(at, keys_.back().key);
}

const char* JsonFlattener::UnexpectedKey(const char* at, FieldId object, FieldId previous, FieldId& field) {
  field = guesses_[previous].earlier;
  if (Matches(field, at)) {
    at += guesses_[field].token_size;
  } else {
    std::string_view key;
    at = Key(at, key);
    if (at == nullptr) return nullptr;
    field = fields_.Child(object, key);
    if (field >= guesses_.size()) AddGuesses();
  }
  if (previous == 0) {
    guesses_[object].first = field;
  } else {
    guesses_[previous].earlier = guesses_[previous].next;
    guesses_[previous].next = field;
  }
  return at;
}

// The second `a` of an object is the field `a#2`, so that neither value hides the other.
FieldId JsonFlattener::RepeatedKey(FieldId field, uint64_t object) {
  const std::string& key = fields_.path(field).steps().back().key;
  keys_.push_back({static_cast<uint32_t>(cell_count()), key});
  for (int repeat = 2; repeat <= kMaxKeyRepeats; ++repeat) {
    const FieldId other = fields_.Child(fields_.parent(field), fmt::format("{}#{}", key, repeat));
    AddGuesses();
    if (guesses_[other].object != object) return other;
  }
  throw BadData(fmt::format("an object has the key `{}` more than {} times", Printable(key), kMaxKeyRepeats));
}

void JsonFlattener::MakeMapIfKeyedByIds(const char* at, FieldId field) {
  if (*Space(at + 1) != '"' || fields_.key_count(field) > 0) return;
  std::vector<std::string_view> keys;
  bool only_objects = true;
  VisitJsonMembers(text_, at - text_.data(), [&](std::string_view key, size_t value) {
    keys.push_back(key);
    only_objects = only_objects && text_[value] == '{';
    return keys.size() < kKeysToJudgeAMap && KeysAreIds({key});
  });
  // Numbers as a record's own keys are the columns of a table without a header.
  if (!KeysAreIds(keys) || (field == 0 && !only_objects)) return;
  fields_.MakeMap(field);
  guesses_[field].map = true;
}

const char* JsonFlattener::UnusualString(const char* start, const char* at, std::string_view& text) {
  const size_t offset = unescaped_.size();
  const char* copied = start;
  for (; *at != '"'; at = static_cast<signed char>(*at) < 0 ? at : NextStringStop(at)) {
    if (*at == '\\') {
      // Unescaping only shortens, so this is room for the whole record and earlier views stay valid.
      unescaped_.reserve(text_.size() + kCellPadding);
      unescaped_.append(copied, at);
      copied = at = Escape(at);
      if (at == nullptr) return nullptr;
    } else if (static_cast<uint8_t>(*at) < ' ') {
      if (at == text_.end() || *at == '\n') return Refuse(start - 1, "a string has no closing quote");
      return Refuse(at, "a string holds a control character that is not escaped");
    } else {
      const size_t length = Utf8Length({at, text_.end()});
      if (length == 0) {
        return Refuse(at,
                      "the text is not UTF-8; if it is Windows-1252, set `read: {encoding: windows-1252}`");
      }
      at += length;
    }
  }
  text = {start, at};
  if (copied != start) text = std::string_view(unescaped_.append(copied, at)).substr(offset);
  return at + 1;
}

const char* JsonFlattener::Escape(const char* at) {
  const size_t simple = std::string_view("\"\\/bfnrt").find(at[1]);
  if (simple != std::string_view::npos) {
    unescaped_ += "\"\\/\b\f\n\r\t"[simple];
    return at + 2;
  }
  uint32_t code = 0;
  if (!ReadUnicodeEscape(at, code)) return Refuse(at, "a backslash starts no valid escape");
  at += 6;
  uint32_t low = 0;
  if ((code & 0xFC00) == 0xD800 && ReadUnicodeEscape(at, low) && (low & 0xFC00) == 0xDC00) {
    code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    at += 6;
  } else if ((code & 0xF800) == 0xD800) {
    code = 0xFFFD;  // Half an emoji, as JavaScript leaves when it shortens a string.
  }
  AppendUtf8(code, unescaped_);
  return at;
}

void JsonFlattener::AddGuesses() {
  for (FieldId field = guesses_.size(); field < fields_.size(); ++field) {
    Guess& guess = guesses_.emplace_back();
    guess.map = fields_.is_map(field);
    if (field == 0) continue;
    const FieldPath::Step& step = fields_.path(field).steps().back();
    const bool plain = std::none_of(step.key.begin(), step.key.end(),
                                    [](uint8_t byte) { return byte < ' ' || byte == '"' || byte == '\\'; });
    if (step.kind != FieldPath::Step::Kind::kKey || !plain) continue;
    const std::string token = '"' + step.key + "\":";
    token.copy(guess.token, sizeof guess.token);
    guess.token_size = token.size();
  }
}

void JsonFlattener::ResetGuesses(size_t field_count) {
  fields_.Truncate(field_count);
  AddGuesses();
  guesses_.resize(field_count);
  for (FieldId field = 0; field < field_count; ++field) {
    Guess& guess = guesses_[field];
    guess.map = fields_.is_map(field);
    for (FieldId* link : {&guess.first, &guess.next, &guess.earlier, &guess.items}) {
      if (*link >= field_count) *link = 0;
    }
  }
}

const char* JsonFlattener::Expected(const char* at, std::string_view what) {
  if (at >= text_.end()) return Refuse(at, fmt::format("the record ends where {} should follow", what));
  const std::string_view found(at, text_.end());
  if (found.starts_with("NaN") || found.starts_with("Infinity") || found.starts_with("-Infinity")) {
    return Refuse(at, "JSON has no NaN or Infinity; the producer should write null");
  }

  return Refuse(at, fmt::format("expected {}, found `{}`", what, FirstCharacter(found)));
}

const char* JsonFlattener::Refuse(const char* at, std::string_view cause) {
  problem_ = fmt::format("bad JSON at byte {} of the record: {}", at - text_.data() + 1, cause);
  return nullptr;
}

}  // namespace weir::record
