#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "record/field_table.h"
#include "record/record.h"

namespace weir::record {

// Checks a JSON object and turns it into cells in one pass. Records of a feed repeat their keys, so
// each key is first compared with the one that came at that point last time. Unlike a general parser
// it converts no number and copies only strings with escapes; tests hold its verdicts to simdjson's.
class JsonFlattener {
 public:
  explicit JsonFlattener(FieldTable& fields) : fields_(fields) {}

  // Reads the object that starts `text`, and sets the record's cells, keys and problem. Returns the
  // object's length, or 0 if there is a problem. `text` must be followed by a line end or a NUL, and by
  // Input::kPadding bytes. With `alone`, only white space may follow the object.
  size_t Flatten(std::string_view text, bool alone, Record& record);

 private:
  // What is needed of a field for every record, in one cache line.
  struct Guess {
    char token[32] = {};      // The start of `"key":`.
    uint32_t token_size = 0;  // Zero when the key needs escapes.
    FieldId first = 0;        // The key that came first in this object.
    FieldId next = 0;         // The key that followed this one,
    FieldId earlier = 0;      // and the one that did before that.
    FieldId items = 0;
    bool map = false;
    uint64_t object = 0;  // The last object that had this key, to notice a repeat.
  };

  const char* Root(bool alone);
  const char* Object(const char* at, FieldId field, int depth, uint32_t& size);
  const char* Array(const char* at, FieldId field, int depth, uint32_t& size);
  const char* Value(const char* at, FieldId field, int depth);
  const char* Container(const char* at, FieldId field, int depth);
  const char* String(const char* at, std::string_view& text);
  const char* UnusualString(const char* start, const char* at, std::string_view& text);
  const char* Escape(const char* at);
  const char* Number(const char* at);
  const char* Key(const char* at, std::string_view& key);
  const char* UnexpectedKey(const char* at, FieldId object, FieldId previous, FieldId& field);
  const char* MapKey(const char* at, FieldId map, FieldId& field);
  const char* Space(const char* at) const;

  size_t cell_count() const { return next_cell_ - cells_.data(); }
  void GrowCells();
  bool Matches(FieldId field, const char* at) const;
  bool MatchesLongKey(FieldId field, const char* at) const;
  FieldId RepeatedKey(FieldId field, uint64_t object);
  void MakeMapIfKeyedByIds(const char* at, FieldId field);
  void AddGuesses();
  void ResetGuesses(size_t field_count);
  const char* Expected(const char* at, std::string_view what);
  const char* Refuse(const char* at, std::string_view cause);

  FieldTable& fields_;
  std::vector<Guess> guesses_;
  std::vector<Cell> cells_;
  Cell* next_cell_ = nullptr;
  std::vector<CellKey> keys_;
  std::string unescaped_;
  std::string problem_;
  std::string_view text_;
  uint64_t objects_ = 0;
  bool became_map_ = false;
};

}  // namespace weir::record
