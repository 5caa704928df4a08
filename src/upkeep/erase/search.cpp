#include "upkeep/erase/search.h"

#include "base/error.h"
#include "expr/expression.h"
#include "expr/place.h"
#include "upkeep/erase/archived.h"

namespace weir::upkeep {
namespace {

constexpr size_t kShortestErasedNumber = 6;  // Shorter ones are as likely to be a count or a year.

using RowVisitor = std::function<void(const repair::Row& landed, const repair::Row& repaired)>;

void VisitRows(view::Views& views, const control::Batch& batch, const RowVisitor& visit) {
  const view::Chain chain = views.ChainFor(batch);
  const std::unique_ptr<repair::Rows> landed = views.Rows(batch, {});
  const std::unique_ptr<repair::Rows> repaired = chain.empty() ? nullptr : views.Rows(batch, chain);
  repair::Row after;
  for (repair::Row before; landed->Next(before);)
    visit(before, repaired && repaired->Next(after) ? after : before);
}

void VisitValues(const Json& value, const std::function<void(const std::string&)>& visit) {
  for (const Json& item : value.items()) VisitValues(item, visit);
  for (const Json::Member& member : value.members()) {
    visit(member.key);  // A map's keys are data. Other keys stay, because other records have them too.
    VisitValues(member.value, visit);
  }
  if (!value.is_bool()) visit(value.text());
}

std::vector<Sequence> RetainedBatches(control::Tables& tables, const std::string& feed,
                                      const ArchiveErasure& archive) {
  std::vector<Sequence> sequences;
  for (const control::BatchCopies& copies : tables.retention.CopiesOf(feed)) {
    if (copies.embedded || (copies.archived && archive.CanRead(copies.sequence)))
      sequences.push_back(copies.sequence);
  }
  return sequences;
}

void KeepOnlyUniqueValues(control::Tables& tables, view::Views& views, const std::vector<Sequence>& sequences,
                          ErasureSearch& search) {
  const auto shared = [&](const std::string& value) { search.values.erase(value); };
  auto matches = search.matches.begin();
  for (const Sequence sequence : sequences) {
    if (search.values.empty()) return;
    const bool touched = matches != search.matches.end() && matches->batch.sequence == sequence;
    VisitRows(views, tables.batches.Get(sequence),
              [&](const repair::Row& landed, const repair::Row& repaired) {
                if (touched && matches->indexes.contains(landed.index)) return;
                VisitValues(landed.value, shared);
                VisitValues(repaired.value, shared);
              });
    if (touched) ++matches;
  }
}

expr::Expression CompileCondition(const std::string& where) {
  try {
    return expr::Expression::Compile(where);
  } catch (const Error& error) {
    Fail(error.code(), "--where is not valid SQL, so nothing was erased: {}", error.what());
  }
}

}  // namespace

ErasureSearch SearchFeed(control::Tables& tables, view::Views& views, const Erasure& erasure,
                         const ArchiveErasure& archive) {
  expr::Expression condition = CompileCondition(erasure.where);
  std::vector<FieldPath> unseen = condition.fields();
  const auto is_match = [&](const Json& record) {
    std::erase_if(unseen, [&](const FieldPath& field) { return !expr::ValuesAt(record, field).empty(); });
    return condition.Test(record).value_or(false);
  };

  ErasureSearch search;
  const auto remember = [&](const std::string& value) {
    if (value.size() >= (IsJsonNumber(value) ? kShortestErasedNumber : kShortestErasedValue))
      search.values.insert(value);
  };
  const std::vector<Sequence> sequences = RetainedBatches(tables, erasure.feed, archive);
  for (const Sequence sequence : sequences) {
    BatchMatches matches{.batch = tables.batches.Get(sequence)};
    VisitRows(views, matches.batch, [&](const repair::Row& landed, const repair::Row& repaired) {
      if (landed.aside == view::kUnreadableStream) {
        const bool goes =
            !erasure.unreadable_with.empty() && landed.raw.find(erasure.unreadable_with) != std::string::npos;
        if (goes) matches.indexes.insert(landed.index);
        if (goes) remember(erasure.unreadable_with);
        search.unreadable += goes ? 0 : 1;
        return;
      }
      ++search.searched;
      if (!is_match(landed.value) && (&repaired == &landed || !is_match(repaired.value))) return;
      matches.indexes.insert(landed.index);
      matches.deliverable += repaired.aside.empty() ? 1 : 0;
      VisitValues(landed.value, remember);
      VisitValues(repaired.value, remember);
    });
    search.records += std::ssize(matches.indexes);
    if (!matches.indexes.empty()) search.matches.push_back(std::move(matches));
  }
  if (!unseen.empty() && search.searched > 0) {
    Fail(ErrorCode::kInvalid,
         "no record of {} in the log has a value in '{}'; nothing was erased. Check its spelling, and put "
         "text in 'single quotes'",
         erasure.feed, unseen.front().str());
  }
  KeepOnlyUniqueValues(tables, views, sequences, search);
  return search;
}

}  // namespace weir::upkeep
