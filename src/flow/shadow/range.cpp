#include "flow/shadow/range.h"

#include "flow/grounds.h"
#include "flow/repair_checks.h"

namespace weir::flow {

std::optional<Sequence> EndOfChange(Engine& engine, const Rehearsal& rehearsal,
                                    const detect::Baseline& baseline) {
  using State = repair::Standing::State;
  const control::Incident& incident = rehearsal.incident();
  const std::vector<control::Batch>& batches = rehearsal.batches();
  const Chain candidate = {*rehearsal.candidate().repair};
  const repair::Grounds grounds = GroundsFor(engine, incident, baseline);
  const auto judge = [&](size_t from, size_t end, bool piece) {
    repair::Recheck recheck(grounds, candidate, {});
    for (size_t i = from; i < end; ++i)
      AddBatch(engine, batches[i], engine.views.ChainFor(batches[i]), candidate, recheck);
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

}  // namespace weir::flow
