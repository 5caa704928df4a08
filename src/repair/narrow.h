#pragma once

#include <set>
#include <string>
#include <vector>

#include "record/field_table.h"

// Most repairs touch a field or two, and a tree of the whole record would cost many times their work. In
// a narrow record only the top-level members that matter are trees. Each run of the others is one member
// that stands for their text, under a key that no record can have. Steps treat it like any other record.
namespace weir::repair {

class Narrower {
 public:
  // Whether each of these lies under one top-level key.
  static bool Suits(const std::vector<FieldPath>& fields);
  // Keeps as trees the top-level members under which these fields lie. Requires Suits(fields).
  explicit Narrower(const std::vector<FieldPath>& fields);

  // `record` is readable JSON, and all are of one reader.
  void Read(const record::Record& record, const record::FieldTable& table, Json& value);

  // The whole record for which `narrow` stands, as Json::AppendTo writes it, or as a tree. `narrow` comes
  // from the last Read, and that record's reader has not moved on.
  void AppendWhole(const Json& narrow, std::string& out) const;
  Json Whole(const Json& narrow) const;

 private:
  struct Field {
    std::string token;      // `"key":`, as Json writes it.
    uint32_t key_size = 0;  // Of the token if it needs no escapes.
    bool top = false;
    bool kept = false;
  };
  struct Member {
    size_t offset = 0;  // In the record's compact text.
    size_t cell = 0;
    size_t key = 0;  // In Record::keys.
    bool kept = false;
  };

  void Learn(const record::FieldTable& table);
  bool Measure(const record::Record& record);
  void Respell(const record::Record& record);
  void Spell(const record::Record& record, bool keyed, size_t& cell, size_t& key);

  std::set<std::string, std::less<>> kept_;
  std::vector<Field> fields_;
  std::vector<Member> members_;  // The record's own, and one more for its end.
  std::string respelt_;
  std::vector<std::string_view> runs_;
  std::vector<record::CellKey> keys_;
};

}  // namespace weir::repair
