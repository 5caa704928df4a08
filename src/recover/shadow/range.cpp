#include "recover/shadow/range.h"

#include "inspect/repair_checks.h"
#include "recover/grounds.h"

namespace weir::recover {

std::optional<Sequence> EndOfChange(const view::Deps& deps, const ShadowBacklog& shadow,
                                    const detect::Baseline& baseline) {
  using State = repair::Standing::State;
  const control::Incident& incident = shadow.incident();
  const std::vector<control::Batch>& batches = shadow.batches();
  const view::Chain candidate = {*shadow.candidate().repair};
  const repair::Grounds grounds = GroundsFor(deps.tables, incident, baseline);
  const auto judge = [&](size_t from, size_t end, bool piece) {
    repair::Recheck recheck(grounds, candidate, {});
    for (size_t i = from; i < end; ++i)
      inspect::AddBatch(deps, batches[i], deps.views.ChainFor(batches[i]), candidate, recheck);
    return recheck.Judge(candidate.front(), piece).state;
  };
  size_t kept = batches.size();
  // A stream's change shows in windows, which may end later than it does.
  for (;
       kept > 1 && batches[kept - 1].from > (batches[kept - 1].stream ? incident.began : incident.last_seen);
       --kept) {
    const State state = judge(kept - 1, kept, false);
    if (state != State::kOver && state != State::kIdle) break;
  }
  if (kept == batches.size() || judge(kept, batches.size(), batches.back().stream) != State::kOver)
    return std::nullopt;
  return batches[kept - 1].through;
}

}  // namespace weir::recover
