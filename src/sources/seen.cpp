#include "sources/seen.h"

#include "time/schedule.h"

namespace weir::sources {

void SeenEntry::See(const std::string& signature) {
  if (this->signature() != signature || (waiting() && waiting_since() > now_))
    stored_ = Json::Object({{"signature", signature}, {"waiting", ToMillis(now_)}});
}

void SeenEntry::Refuse(const std::string& place, const Error& error) {
  stored_.Set("refused_at", ToMillis(now_));
  stored_.Set("refused", fmt::format("{} was not taken in: {}", place, error.what()));
}

bool SeenEntry::IsDueAgain(Duration pause) const {
  return refused() && HasElapsed(now_, FromMillis(stored_["refused_at"].AsInt()), pause);
}

SeenEntries::SeenEntries(const Json& stored, Time now) : now_(now) {
  for (const Json::Member& member : stored.members()) known_[member.key] = &member.value;
}

SeenEntry SeenEntries::Of(const std::string& path) const {
  const auto found = known_.find(path);
  return {found == known_.end() ? Json() : *found->second, now_};
}

}  // namespace weir::sources
