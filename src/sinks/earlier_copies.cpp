#include "sinks/earlier_copies.h"

namespace weir::sinks {
namespace {

constexpr std::string_view kBeforeTag = "-key-";
constexpr std::string_view kAfterTag = "-batch-";

// A name without the places in the log that it has: "0001-000000000042.1-key-TAG-batch-42.csv" gives
// "0001.1-key-TAG".
std::string WithoutPlace(std::string name) {
  const size_t place = name.find('-');
  if (place == std::string::npos) return name;
  name.erase(place, name.find_first_of(".-", place + 1) - place);
  const size_t tag = name.find(kBeforeTag);
  return tag == name.find('-') ? name.substr(0, name.find(kAfterTag, tag)) : name;
}

}  // namespace

EarlierCopies::Names EarlierCopies::NamesOf(const FileForm& form, const deliver::OutgoingBatch& outgoing,
                                            const ListFolder& list) {
  const control::Batch& batch = outgoing.batch;
  Names names{form.NameOf(outgoing)};
  // A request is named after its place in the log, so only its tag can tell it.
  if (batch.stream && !batch.tag.empty())
    names.own.insert(outgoing.id().size(), std::string(kBeforeTag) + batch.tag);
  if (!outgoing.may_be_there) return names;

  if (!by_feed_.contains(batch.feed)) {
    std::multimap<std::string, std::string> present;
    for (const std::string& name : list()) present.emplace(WithoutPlace(name), name);
    by_feed_.emplace(batch.feed, std::move(present));
  }
  for (auto [at, end] = by_feed_.at(batch.feed).equal_range(WithoutPlace(names.own)); at != end; ++at) {
    if (batch.stream) return {at->second};
    if (at->second != names.own) names.alike.push_back(at->second);
  }
  return names;
}

}  // namespace weir::sinks
