// Proves that one JSON Schema accepts all that another does, by induction on the value: each way to
// satisfy the writer, one kind of value at a time, must meet each keyword of the reader. What isn't
// proved is a doubt, which carries values that may bear it out.
#include "schema/json_schema/inclusion.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "schema/json_schema/limits.h"
#include "schema/json_schema/sameness.h"

namespace weir::schema {
namespace {

struct Doubt {
  Obstacle obstacle;
  std::vector<Json> suspects;  // Values at the level that the proof has come back up to.
};
using Doubts = std::vector<Doubt>;

// What is to be shown: `reader` accepts every value of this kind that `writer` allows.
struct Goal {
  const Shape& writer;
  unsigned kind;
  const JsonNode& reader;
  const PathPair& place;

  Goal With(const JsonNode& other) const { return {writer, kind, other, place}; }
};

constexpr size_t kMaxSuspects = 6;

// The ways to satisfy a writer often share a doubt. It is kept once, with the first few suspects.
void AppendDoubts(Doubts more, Doubts& doubts) {
  for (Doubt& doubt : more) {
    const auto same = std::ranges::find_if(doubts, [&](const Doubt& other) {
      const Obstacle& found = doubt.obstacle;
      return other.obstacle.kind == found.kind && other.obstacle.place.reader == found.place.reader &&
             other.obstacle.reader == found.reader && other.obstacle.detail == found.detail;
    });
    if (same == doubts.end()) {
      doubts.push_back(std::move(doubt));
    } else if (same->suspects.size() < kMaxSuspects) {
      std::ranges::move(doubt.suspects, std::back_inserter(same->suspects));
    }
  }
}

std::vector<Json> RefusedBy(const JsonNode& reader, std::vector<Json> values) {
  std::erase_if(values, [&](const Json& value) { return Validate(reader, value) != Validity::kInvalid; });
  if (values.size() > kMaxSuspects) values.resize(kMaxSuspects);
  return values;
}

class Prover {
 public:
  Doubts Prove(const JsonNodes& writer, const JsonNode& reader, const PathPair& place,
               unsigned kinds = kJsonAny) {
    if (std::ranges::any_of(writer, [&](const JsonNode* node) { return same_(*node, reader); })) return {};
    const Claim claim(writer, &reader, kinds);
    if (std::ranges::count(assumed_, claim) > 0) {
      ++assumptions_used_;
      return {};
    }
    const auto key = std::tuple(claim, quiet_ > 0 ? std::nullopt : std::optional(place.reader.str()));
    if (const auto known = settled_.find(key); known != settled_.end()) return known->second;
    if (!Spend(1) || assumed_.size() > kMaxDepth) return {TooInvolved()};

    const size_t assumptions_before = assumptions_used_;
    assumed_.push_back(claim);
    Doubts doubts = ProveEachShape(writer, reader, place, kinds);
    assumed_.pop_back();
    // A proof that rests on a claim which is still open may yet fall with it.
    if (!doubts.empty() || assumptions_used_ == assumptions_before) settled_.emplace(key, doubts);
    return doubts;
  }

 private:
  using Claim = std::tuple<JsonNodes, const JsonNode*, unsigned>;
  static constexpr size_t kMaxDepth = 60;

  // Work is counted, not timed, so that a verdict is the same on every machine.
  bool Spend(size_t steps) { return (steps_left_ -= static_cast<int64_t>(steps)) > 0; }
  bool MaySample(const Shape& shape) {
    return quiet_ == 0 && (samples_left_ -= std::ssize(shape.nodes) + std::ssize(shape.required)) > 0;
  }
  bool Decided(const Doubts& doubts) const { return quiet_ > 0 && !doubts.empty(); }

  static Doubt TooInvolved() {
    return {{.kind = Change::Kind::kConstraintChanged,
             .detail = "the schemas are too involved to follow to the end"}};
  }

  Doubts ProveEachShape(const JsonNodes& writer, const JsonNode& reader, const PathPair& place,
                        unsigned kinds) {
    Doubts doubts;
    for (const Shape& shape : ShapesOf(writer)) {
      for (const unsigned kind : EachKind(shape.kinds & kinds)) {
        if (!Decided(doubts) && !Empty(shape, kind, 0))
          AppendDoubts(Meet({shape, kind, reader, place}), doubts);
      }
    }
    for (Doubt& doubt : doubts) {
      if (doubt.obstacle.kind != Change::Kind::kTypeChanged || doubt.obstacle.place.reader != place.reader)
        continue;
      doubt.obstacle.reader = DescribeKinds(KindsOf({&reader}));
      doubt.obstacle.writer = DescribeKinds(KindsOf(writer));
    }
    return doubts;
  }

  Doubt Doubted(const Goal& goal, Change::Kind kind, std::string reader = {}, std::string writer = {}) {
    std::string detail = fmt::format("it has no proof that {} holds, and no document that breaks it",
                                     reader.empty() ? "their rule" : reader);
    Doubt doubt{{kind, goal.place, std::move(reader), std::move(writer), std::move(detail)}};
    if (!MaySample(goal.writer)) return doubt;
    doubt.suspects = RefusedBy(goal.reader, Samples(goal.writer, goal.kind, goal.reader));
    return doubt;
  }

  bool Holds(const Goal& goal) {
    ++quiet_;
    const bool holds = Meet(goal).empty();
    --quiet_;
    return holds;
  }

  Doubts Meet(const Goal& goal) {
    using enum Change::Kind;
    const JsonNode& reader = goal.reader;
    if (std::ranges::any_of(goal.writer.nodes, [&](const JsonNode* node) { return same_(*node, reader); }))
      return {};
    if (!Spend(goal.writer.nodes.size() + 1)) return {TooInvolved()};
    if (const auto values = goal.writer.Enumerate(goal.kind)) return MeetEach(goal, *values);
    if ((KindsOf({&reader}) & goal.kind) == 0) return {Doubted(goal, kTypeChanged)};
    if (reader.values)
      return {Doubted(goal, kConstraintChanged, "the values " + Shorten(Json(*reader.values).Dump(), 80))};

    Doubts doubts;
    if (!reader.opaque.empty()) {
      doubts.push_back({{.kind = kConstraintChanged,
                         .place = goal.place,
                         .detail = "it does not follow " + reader.opaque}});
    }
    for (auto& [in_reader, in_writer] : UnmetLimits(goal.writer, goal.kind, reader)) {
      doubts.push_back(Doubted(goal, kConstraintChanged, std::move(in_reader), std::move(in_writer)));
    }
    if (goal.kind == kJsonArray) MeetItems(goal, doubts);
    if (goal.kind == kJsonObject) MeetProperties(goal, doubts);
    for (const JsonNode* part : reader.all_of) {
      if (!Decided(doubts)) AppendDoubts(Meet(goal.With(*part)), doubts);
    }
    if (!reader.any_of.empty() || !reader.one_of.empty()) AppendDoubts(MeetBranches(goal), doubts);
    if (reader.negated != nullptr && !Disjoint(goal.With(*reader.negated)))
      doubts.push_back(Doubted(goal, kConstraintChanged));
    return doubts;
  }

  static Doubts MeetEach(const Goal& goal, std::vector<Json> values) {
    std::erase_if(values,
                  [&](const Json& value) { return Validate(goal.reader, value) == Validity::kValid; });
    if (values.empty()) return {};
    std::vector<std::string> texts;
    texts.reserve(values.size());
    for (const Json& value : values) texts.push_back(value.Dump());
    const bool typed = (KindsOf({&goal.reader}) & goal.kind) != 0;
    return {{{.kind = typed ? Change::Kind::kValuesChanged : Change::Kind::kTypeChanged,
              .place = goal.place,
              .detail = Shorten(ListInWords(texts), 120)},
             RefusedBy(goal.reader, values)}};
  }

  Doubts MeetBranches(const Goal& goal) {
    const bool exactly_one = goal.reader.any_of.empty();
    JsonNodes possible = exactly_one ? goal.reader.one_of : goal.reader.any_of;
    const auto holds = [&](const JsonNode* branch) { return Holds(goal.With(*branch)); };
    if (!exactly_one && std::ranges::any_of(possible, holds)) return {};
    std::erase_if(possible, [&](const JsonNode* branch) { return Disjoint(goal.With(*branch)); });
    if (possible.size() == 1 && (exactly_one || quiet_ == 0)) return Meet(goal.With(*possible[0]));
    if (exactly_one && KeepsWritersChoice(goal, possible)) return {};

    Doubt doubt = Doubted(goal, Change::Kind::kConstraintChanged);
    for (const JsonNode* branch : quiet_ > 0 ? JsonNodes() : possible) {
      for (Doubt& inner : Meet(goal.With(*branch)))
        std::ranges::move(inner.suspects, std::back_inserter(doubt.suspects));
    }
    doubt.suspects = RefusedBy(goal.reader, std::move(doubt.suspects));
    return {doubt};
  }

  // Whether the writer has a oneOf of its own, whose other branches rule out all of `possible` but the chosen
  // one.
  bool KeepsWritersChoice(const Goal& goal, JsonNodes possible) {
    for (const JsonNode* node : goal.writer.nodes) {
      const auto taken = [&](const JsonNode* branch) {
        return std::ranges::count(goal.writer.nodes, branch) > 0;
      };
      if (std::ranges::none_of(node->one_of, taken)) continue;
      std::erase_if(possible, [&](const JsonNode* branch) {
        return std::ranges::any_of(
            node->one_of, [&](const JsonNode* other) { return !taken(other) && same_(*other, *branch); });
      });
    }
    return possible.size() == 1 && Holds(goal.With(*possible[0]));
  }

  void MeetItems(const Goal& goal, Doubts& doubts) {
    const size_t last = std::max(goal.writer.PrefixSize(), goal.reader.prefix_items.size());
    for (size_t i = 0; i <= last && i < goal.writer.item_count.max; ++i) {
      if (goal.reader.Item(i) == nullptr) continue;
      for (Doubt& doubt : Prove(goal.writer.Item(i), *goal.reader.Item(i), goal.place.Items())) {
        Wrap(goal.writer, doubt, [&](const Json& inner) { return ArrayWith(goal.writer, i, inner); });
        doubts.push_back(std::move(doubt));
      }
    }
  }

  void MeetProperties(const Goal& goal, Doubts& doubts) {
    using enum Change::Kind;
    std::set<std::string> names = goal.writer.DeclaredProperties();
    for (const std::string& name : goal.reader.required) {
      if (goal.writer.required.contains(name)) continue;
      Doubt doubt = names.contains(name) ? Doubted(goal, kRequiredChanged, "required", "optional")
                                         : Doubted(goal, kFieldAdded, "required");
      doubt.obstacle.place = goal.place.Key(name);
      std::erase_if(doubt.suspects, [&](const Json& object) { return object.Find(name) != nullptr; });
      doubts.push_back(std::move(doubt));
    }
    const std::set<std::string> written = names;
    for (const auto& property : goal.reader.properties) names.insert(property.first);
    for (const std::string& name : names) {
      if (Decided(doubts)) return;
      Doubts found = MeetProperty(goal, name, goal.place.Key(name));
      const bool added = !written.contains(name);
      if (!found.empty() &&
          (added || (!goal.reader.properties.contains(name) && goal.reader.other_properties != nullptr))) {
        const auto describe = [&](const JsonNodes& nodes) { return DescribeKinds(KindsOf(nodes)); };
        found = {Summary(found, {added ? kFieldAdded : kFieldRemoved, goal.place.Key(name),
                                 added ? describe({goal.reader.properties.at(name)}) : "",
                                 added ? "" : describe(goal.writer.Property(name))})};
        const auto missing = [&](const Doubt& doubt) {
          return doubt.obstacle.kind == kFieldAdded &&
                 doubt.obstacle.place.reader == found[0].obstacle.place.reader && !doubt.suspects.empty();
        };
        found[0].obstacle.open = added;
        if (const auto said = std::ranges::find_if(doubts, missing); said != doubts.end()) {
          said->obstacle.open = added;
          continue;
        }
      }
      AppendDoubts(std::move(found), doubts);
    }
    if (!OtherPropertiesHold(goal)) doubts.push_back(OtherPropertiesDoubt(goal, names));
  }

  Doubts MeetProperty(const Goal& goal, const std::string& name, const PathPair& place) {
    Doubts doubts;
    bool sure = true;
    const JsonNodes written = goal.writer.Property(name);
    for (const JsonNode* sub : goal.reader.Property(name, sure))
      AppendDoubts(Prove(written, *sub, place), doubts);
    for (Doubt& doubt : doubts)
      Wrap(goal.writer, doubt, [&](const Json& inner) { return ObjectWith(goal.writer, name, inner); });
    if (!sure)
      doubts.push_back({{.kind = Change::Kind::kConstraintChanged,
                         .place = place,
                         .detail = "it does not follow one of their patterns"}});
    return doubts;
  }

  // For the names that neither side declares, and for the rule on names.
  bool OtherPropertiesHold(const Goal& goal) {
    const auto holds = [&](const JsonNodes& written, const JsonNode* sub, unsigned kinds = kJsonAny) {
      ++quiet_;
      const bool proved = sub == nullptr || Prove(written, *sub, goal.place.Values(), kinds).empty();
      --quiet_;
      return proved;
    };
    const auto with_pattern = [](const JsonNode& node, const Pattern& pattern) -> const JsonNode* {
      const auto found = std::ranges::find_if(
          node.pattern_properties, [&](auto& entry) { return entry.first.text() == pattern.text(); });
      return found == node.pattern_properties.end() ? nullptr : found->second;
    };
    for (const auto& [pattern, sub] : goal.reader.pattern_properties) {
      JsonNodes written;
      for (const JsonNode* node : goal.writer.nodes) {
        written.push_back(node->pattern_properties.empty() ? node->other_properties
                                                           : with_pattern(*node, pattern));
      }
      std::erase(written, nullptr);
      if (!holds(written, sub)) return false;
    }
    JsonNodes others;
    JsonNodes names;
    for (const JsonNode* node : goal.writer.nodes) {
      const auto shared = [&](auto& entry) { return with_pattern(goal.reader, entry.first) != nullptr; };
      if (node->other_properties != nullptr && std::ranges::all_of(node->pattern_properties, shared))
        others.push_back(node->other_properties);
      if (node->property_names != nullptr) names.push_back(node->property_names);
    }
    return holds(others, goal.reader.other_properties) &&
           holds(names, goal.reader.property_names, kJsonString);
  }

  Doubt OtherPropertiesDoubt(const Goal& goal, const std::set<std::string>& declared) {
    Doubts found = {Doubted(goal, Change::Kind::kExtraFieldsChanged)};
    std::vector<std::string> names = {"other", "other_"};
    JsonNodes nodes = goal.writer.nodes;
    nodes.push_back(&goal.reader);
    for (const JsonNode* node : quiet_ > 0 ? JsonNodes() : nodes) {
      for (const auto& entry : node->pattern_properties)
        std::ranges::copy(entry.first.Examples(), std::back_inserter(names));
    }
    for (const std::string& name : names) {
      if (quiet_ == 0 && !declared.contains(name)) AppendDoubts(MeetProperty(goal, name, goal.place), found);
    }
    const Obstacle obstacle = found[0].obstacle;
    std::ranges::reverse(found);  // A value with such a property shows the change best.
    return Summary(found, obstacle);
  }

  static Doubt Summary(const Doubts& doubts, Obstacle obstacle) {
    obstacle.detail = doubts[0].obstacle.detail;
    Doubt summary{std::move(obstacle)};
    for (const Doubt& doubt : doubts) std::ranges::copy(doubt.suspects, std::back_inserter(summary.suspects));
    return summary;
  }

  template <typename Enclose>
  void Wrap(const Shape& shape, Doubt& doubt, Enclose enclose) {
    std::vector<Json> wrapped;
    for (const Json& inner : doubt.suspects) {
      if (wrapped.size() == kMaxSuspects || !MaySample(shape)) break;
      if (auto outer = enclose(inner)) wrapped.push_back(std::move(*outer));
    }
    doubt.suspects = std::move(wrapped);
  }

  // Whether no value of the goal's kind satisfies both sides.
  bool Disjoint(const Goal& goal) {
    JsonNodes both = goal.writer.nodes;
    both.push_back(&goal.reader);
    return Empty(both, goal.kind, 0);
  }

  bool Empty(const JsonNodes& nodes, unsigned kinds, int depth) {
    return std::ranges::all_of(ShapesOf(nodes), [&](const Shape& shape) {
      return std::ranges::all_of(EachKind(shape.kinds & kinds),
                                 [&](unsigned kind) { return Empty(shape, kind, depth); });
    });
  }

  // True only if it is proved that `shape` allows no value of this kind.
  bool Empty(const Shape& shape, unsigned kind, int depth) {
    if (const auto values = shape.Enumerate(kind)) return values->empty();
    const SizeLimits size =
        kind == kJsonString ? shape.length : (kind == kJsonArray ? shape.item_count : shape.property_count);
    if ((kind & kJsonNumber) == 0 && size.min > size.max) return true;
    if (depth > 2 || !Spend(shape.nodes.size() + 1)) return false;
    const auto impossible = [&](const std::string& name) {
      return Empty(shape.Property(name), kJsonAny, depth + 1);
    };
    if (kind == kJsonObject && std::ranges::any_of(shape.required, impossible)) return true;
    if (kind == kJsonArray && size.min > 0 && Empty(shape.Item(0), kJsonAny, depth + 1)) return true;
    if (negations_ >= 2) return false;
    ++negations_;
    const bool excluded = std::ranges::any_of(shape.nodes, [&](const JsonNode* node) {
      return node->negated != nullptr && Holds({shape, kind, *node->negated, {}});
    });
    --negations_;
    return excluded;
  }

  Sameness same_;
  std::vector<Claim> assumed_;  // For smaller values.
  size_t assumptions_used_ = 0;
  std::map<std::tuple<Claim, std::optional<std::string>>, Doubts> settled_;  // By place, unless quiet.
  int64_t steps_left_ = 300'000;
  int64_t samples_left_ = 15'000;
  int quiet_ = 0;  // Above zero while only the answer matters, and no suspects are needed.
  int negations_ = 0;
};

}  // namespace

std::vector<Obstacle> JsonObstacles(const JsonSchema& reader, const JsonSchema& writer) {
  if (reader.SameDocuments(writer)) return {};
  std::vector<Obstacle> obstacles;
  for (Doubt& doubt : Prover().Prove({&writer.root()}, reader.root(), {})) {
    const auto proof = std::ranges::find_if(doubt.suspects, [&](const Json& document) {
      return Validate(writer.root(), document) == Validity::kValid &&
             Validate(reader.root(), document) == Validity::kInvalid;
    });
    Obstacle& found = doubt.obstacle;
    found.certain = proof != doubt.suspects.end();
    if (found.certain) found.example.emplace(*proof);
    const auto same = std::ranges::find_if(obstacles, [&](const Obstacle& other) {
      return other.kind == found.kind && other.place.reader == found.place.reader &&
             other.reader == found.reader;
    });
    if (same == obstacles.end()) {
      obstacles.push_back(std::move(found));
    } else if (found.certain && !same->certain) {
      *same = std::move(found);
    }
  }
  return obstacles;
}

}  // namespace weir::schema
