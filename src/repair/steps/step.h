#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/setting.h"
#include "expr/expression.h"
#include "record/layout.h"
#include "repair/program.h"
#include "repair/rows.h"

namespace weir::repair {

// Changes one element of a step's scope. For most steps that is the record.
using Editor = std::function<void(Row& row, const expr::Place& place)>;

// One entry of a repair's `steps`. It holds no state of a run, so threads share it.
struct Step {
  std::string kind;
  std::string description;
  std::map<std::string, std::string> mapping;
  std::string because;
  bool lossy = false;
  bool names_zone = false;
  std::optional<expr::Expression> when;
  std::vector<int64_t> schema_ids;  // If any, it applies only to records written under these.
  FieldPath scope;
  std::vector<FieldPath> reads;
  std::vector<FieldPath> writes;
  bool reads_all = false;        // It looks at fields that it does not name.
  bool sets_aside = false;       // A route, or a program with `aside`.
  bool spares = false;           // See SparingStep.
  std::vector<FieldPath> keeps;  // See KeepingStep.

  bool is_program() const { return kind == "program"; }

  // A step has `start`, which is called once a batch, or works on the batch as a whole with `wrap`,
  // or leaves records alone.
  std::function<Editor()> start;
  std::function<std::unique_ptr<Rows>(const Step&, std::unique_ptr<Rows>, const Workspace&)> wrap;
  std::function<void(record::Layout&, bool conditional)> relayout;
};

// `rows`, with the step applied to those that are not aside and that match its `when`.
std::unique_ptr<Rows> ApplyStep(const Step& step, std::unique_ptr<Rows> rows, const Workspace& workspace);

// Whether the row is still in the feed, and of one of these schemas if there are any.
bool IsEligible(const Row& row, const std::vector<int64_t>& schema_ids);
// For steps with `wrap`: whether it is eligible and matches `when`. SQL that fails marks the row.
bool IsChosen(Row& row, const std::vector<int64_t>& schema_ids, std::optional<expr::Expression>& when);

// For editors.
Json& ElementAt(const expr::Place& place);
void Overwrite(Row& row, Json& target, Json value);  // Clears Row::raw if that is a change.
void MarkFailed(Row& row, std::string reason);       // The first reason stays. It must quote no value.
void SendAside(Row& row, const std::string& stream, const std::string& reason);

// For parsers.
expr::Expression ParseSql(const Setting& sql);
std::string ParseStreamName(const Setting& name);

// The variants that fit a repair to its readers.
Step MovingStep(const FieldPath& from, const FieldPath& to);
Step CopyingStep(const Step& move);  // Under the same conditions.
Step DroppingStep(const FieldPath& field);
// A move, or with `keeps_source` a copy, that leaves a value at `to` as it is.
Step RenamingStep(const FieldPath& from, const FieldPath& to, bool keeps_source);
// A route or program that marks rows as spared instead of setting them aside. Such a program also passes
// over spared rows, so that its input is the one whose output is stored.
Step SparingStep(Step step);
Step KeepingStep(Step program, const FieldPath& field);  // The field comes out as it went in.

// Each takes the value under its name.
Step ParseMove(const Setting& setting);
Step ParseCopy(const Setting& setting);
Step ParseSwap(const Setting& setting);
Step ParseDrop(const Setting& setting);
Step ParseDefault(const Setting& setting);
Step ParseSet(const Setting& setting);
Step ParseCast(const Setting& setting);
Step ParsePad(const Setting& setting);
Step ParseScale(const Setting& setting);
Step ParseReformatTime(const Setting& setting);
Step ParseMap(const Setting& setting);
Step ParseRoute(const Setting& setting);
Step ParseDedupe(const Setting& setting);
Step ParseLayout(const Setting& setting);
Step ParseProgram(const Setting& setting, const ProgramLoader& load, Programs& programs);

}  // namespace weir::repair
