#include "report/uncorrected.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "report/escapes.h"

namespace weir::report {
namespace {

// Observe mode shuts no gate, and a loader corrects its table.
std::optional<Uncorrected> LeftWrong(const view::Deps& deps, const control::HoldEnd& end) {
  const control::Incident& incident = end.incident;
  const config::ProductOptions* product = deps.options.FindProduct(end.product);
  if (end.dismissed || product == nullptr || !product->Reads(incident.feed) ||
      product->Observes(deps.options.Feed(incident.feed)))
    return {};
  if (product->Loads(incident.feed) || (product->model && !deps.options.Fillers(incident.feed).empty()))
    return {};
  const std::string dismiss = DismissCommand(incident.name(), end.product);
  if (!product->sink) {
    if (!IsApproved(incident.resolution)) return {};
    return Uncorrected{
        fmt::format("it has no sink, so Weir cannot tell that the {} of incident {} reaches it",
                    Name(incident.resolution), incident.name()),
        dismiss};
  }
  if (!NeedsCorrection(deps.tables, end)) return {};
  if (end.replayed && deps.tables.products.Get(end.product).At(incident.feed) >=
                          std::min(end.checkpoint.Furthest(), incident.last_seen))
    return {};
  const Escapes escapes = EscapesOf(deps, end);
  if (escapes.records == 0) return {};
  const std::string got = fmt::format("it got {} in incident {}", escapes.InWords(), incident.name());
  if (end.replayed) return Uncorrected{got + ", and their replay has yet to reach it", "weir check"};
  const std::string replay = CorrectingCommand(deps, end);
  return Uncorrected{fmt::format("{}; replay them, or if they need none, run `{}`", got, dismiss),
                     replay.empty() ? dismiss : replay};
}

}  // namespace

std::vector<Uncorrected> UncorrectedOf(const view::Deps& deps, const config::ProductOptions& product) {
  std::vector<Uncorrected> all;
  for (const control::HoldEnd& end : deps.tables.hold_ends.Undismissed(product.name)) {
    if (std::optional<Uncorrected> one = LeftWrong(deps, end)) all.push_back(std::move(*one));
  }
  return all;
}

std::vector<std::string> UncorrectedProducts(const view::Deps& deps, const control::Incident& incident) {
  std::set<std::string> products;
  for (const control::HoldEnd& end : deps.tables.hold_ends.Of(incident.id)) {
    if (!products.contains(end.product) && LeftWrong(deps, end)) products.insert(end.product);
  }
  return {products.begin(), products.end()};
}

std::string DismissCommand(const std::string& incident, const std::string& product) {
  return fmt::format("weir incident dismiss {}{} --reason TEXT", incident,
                     product.empty() ? "" : " " + ShellQuote(product));
}

}  // namespace weir::report
