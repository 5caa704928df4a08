#include "deliver/sink.h"

#include <fmt/core.h>

#include "base/text.h"

namespace weir::deliver {
namespace {

auto& SinkKinds() {
  static std::map<std::string, std::function<std::shared_ptr<Sink>(const Setting&)>> kinds;
  return kinds;
}

std::string_view EndingOfPart(view::Part part) { return part.whole() ? "" : (part.head() ? ".1" : ".2"); }

}  // namespace

std::string OutgoingBatch::id() const {
  return fmt::format("{:04}-{:012}{}", generation, batch.from.value, EndingOfPart(part));
}

std::string OutgoingBatch::lasting_id() const {
  return batch.tag.empty() ? id() : fmt::format("{:04}-{}{}", generation, batch.tag, EndingOfPart(part));
}

bool MayBeThere(control::Tables& tables, const control::Batch& batch) {
  return !batch.tag.empty() && batch.arrived >= tables.events.RestoredAt().value_or(Time::max());
}

SinkRegistration::SinkRegistration(std::string kind,
                                   std::function<std::shared_ptr<Sink>(const Setting&)> make) {
  SinkKinds().emplace(std::move(kind), std::move(make));
}

std::shared_ptr<Sink> MakeSink(const Setting& sink) {
  std::vector<std::string> keys;
  for (const auto& [kind, make] : SinkKinds()) {
    if (sink.Has(kind)) return make(sink);
    keys.push_back(kind);
  }
  const std::string problem = fmt::format(
      "say where it delivers, as in {{directory: out/name}}; the kinds are {}", ListInWords(keys));
  keys.emplace_back("format");
  if (sink.is_map()) sink.AllowKeys(keys);
  sink.Refuse(problem);
}

config::SinkTraits DescribeSink(const Setting& sink) { return MakeSink(sink)->traits(); }

}  // namespace weir::deliver
