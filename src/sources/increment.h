#pragma once

#include <string>

#include "base/files.h"
#include "sources/cursor.h"
#include "sources/source.h"

namespace weir::sources {

// One run of a poll, a command or a query. It gathers the output on disk, and lands what is new in it: with a
// cursor, the records that the last run did not give; without, all of it unless nothing has changed.
class Increment {
 public:
  Increment(std::optional<CursorOptions> cursor, const SourceContext& context, SourceIntake& intake);
  ~Increment();

  const Json& state() const { return state_; }
  std::string From() const;  // What {cursor} stands for; empty without a cursor.
  ByteSink& output() { return output_; }

  // Call once, after a successful run. `name_hint` is a file name that suggests the output's format. The
  // members of `remember` are stored with the batch.
  std::vector<SourceNotice> Land(std::string_view stem, std::string name_hint = {},
                                 const Json& remember = nullptr);

 private:
  std::unique_ptr<record::Reader> ReadOutput() const;
  // Whether each record is new. If none is, that is empty and `state` stays as it was.
  std::vector<bool> FindNewRecords(Json& state, std::vector<SourceNotice>& notices) const;
  void WriteRecords(const std::vector<bool>& chosen, const std::string& path) const;

  const std::optional<CursorOptions> cursor_;
  const SourceContext& context_;
  SourceIntake& intake_;
  Json state_;
  std::string name_hint_;
  FileSink output_;
};

// The value at a path of keys; null if there is none.
const Json& ValueAtKeys(const Json& document, const FieldPath& path);

}  // namespace weir::sources
