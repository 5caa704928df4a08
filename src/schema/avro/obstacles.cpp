// Avro's rules of schema resolution, as a question about two schemas.
#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "schema/obstacle.h"

namespace weir::schema {
namespace {

using AvroKind = AvroType::Kind;

std::vector<std::string> UnreadSymbols(const AvroType& reader, const AvroType& writer) {
  if (reader.default_symbol) return {};
  const std::set<std::string> known(reader.symbols.begin(), reader.symbols.end());
  std::vector<std::string> unread;
  for (const std::string& symbol : writer.symbols) {
    if (!known.contains(symbol)) unread.push_back(symbol);
  }
  return unread;
}

// Recursive types make the rules circular. A pair is taken to resolve until it is shown not to, and
// whatever was concluded from a pair that then failed is worked out again.
class AvroResolution {
 public:
  bool Reads(const AvroType& reader, const AvroType& writer) {
    while (true) {
      const size_t failures = failed_.size();
      const bool reads = Assume(reader, writer, 0);
      if (failed_.size() == failures) return reads;
      assumed_.clear();
    }
  }

 private:
  static constexpr int kMaxDepth = 2000;

  bool Assume(const AvroType& reader, const AvroType& writer, int depth) {
    const std::pair pair(&reader, &writer);
    if (failed_.contains(pair)) return false;
    if (depth > kMaxDepth) Fail(ErrorCode::kInvalid, "the schemas nest deeper than {} types", kMaxDepth);
    if (!assumed_.insert(pair).second || Check(reader, writer, depth + 1)) return true;
    failed_.insert(pair);
    return false;
  }

  bool Check(const AvroType& reader, const AvroType& writer, int depth) {
    if (writer.kind == AvroKind::kUnion) {
      return std::ranges::all_of(writer.branches,
                                 [&](auto* branch) { return Assume(reader, *branch, depth); });
    }
    if (reader.kind == AvroKind::kUnion) {
      return std::ranges::any_of(reader.branches,
                                 [&](auto* branch) { return Assume(*branch, writer, depth); });
    }
    if (reader.kind != writer.kind) return Promotes(writer.kind, reader.kind);
    if (reader.element != nullptr) return Assume(*reader.element, *writer.element, depth);
    if (!NamesMatch(reader, writer) || reader.size != writer.size || !UnreadSymbols(reader, writer).empty()) {
      return false;
    }
    return std::ranges::all_of(reader.fields, [&](const AvroField& field) {
      const auto written = WriterFields(field, writer);
      if (written.empty()) return field.default_value.has_value();
      return written.size() == 1 && Assume(*field.type, *written[0]->type, depth);
    });
  }

  std::set<std::pair<const AvroType*, const AvroType*>> assumed_;
  std::set<std::pair<const AvroType*, const AvroType*>> failed_;
};

// The branch that was meant to read `writer`, whose faults say more than "no branch fits".
const AvroType* IntendedBranch(const AvroType& reader, const AvroType& writer) {
  std::vector<const AvroType*> alike;
  for (const AvroType* branch : reader.branches) {
    if (branch->kind != writer.kind) continue;
    if (NamesMatch(*branch, writer)) return branch;
    alike.push_back(branch);
  }
  return alike.size() == 1 && reader.branches.size() <= 2 ? alike[0] : nullptr;
}

class AvroExplainer {
 public:
  void Explain(const AvroType& reader, const AvroType& writer, const PathPair& place) {
    if (resolution_.Reads(reader, writer) || !walk_.Enter(&reader, &writer)) return;
    std::vector<std::string> unread;
    for (const AvroType* written : writer.kind == AvroKind::kUnion ? writer.branches : std::vector{&writer}) {
      if (resolution_.Reads(reader, *written)) continue;
      const AvroType* intended = reader.kind == written->kind ? &reader : IntendedBranch(reader, *written);
      if (intended == nullptr) {
        unread.push_back(Describe(*written));
      } else if (intended == &reader && written == &writer) {
        ExplainAlike(reader, writer, place);
      } else {
        Explain(*intended, *written, place);
      }
    }
    if (!unread.empty()) Add(Change::Kind::kTypeChanged, place, reader, writer, ListInWords(unread));
    walk_.Leave();
  }

  std::vector<Obstacle> obstacles;

 private:
  void Add(Change::Kind kind, const PathPair& place, const AvroType& reader, const AvroType& writer,
           std::string detail = {}) {
    obstacles.push_back({kind, place, Describe(reader), Describe(writer), std::move(detail)});
  }

  void ExplainAlike(const AvroType& reader, const AvroType& writer, const PathPair& place) {
    if (reader.element != nullptr) {
      Explain(*reader.element, *writer.element,
              reader.kind == AvroKind::kArray ? place.Items() : place.Values());
    }
    if (!NamesMatch(reader, writer))
      obstacles.push_back({Change::Kind::kNameChanged, place, reader.name, writer.name});
    if (reader.size != writer.size) Add(Change::Kind::kTypeChanged, place, reader, writer, Describe(writer));
    if (const auto unread = UnreadSymbols(reader, writer); !unread.empty()) {
      Add(Change::Kind::kValuesChanged, place, reader, writer, ListInWords(unread));
    }
    for (const AvroField& field : reader.fields) {
      const auto written = WriterFields(field, writer);
      if (written.size() == 1) {
        Explain(*field.type, *written[0]->type, place.Key(field.name, written[0]->name));
      } else if (written.size() > 1) {
        obstacles.push_back({.kind = Change::Kind::kAliasAmbiguous,
                             .place = place.Key(field.name),
                             .detail = fmt::format("`{}` and `{}`", written[0]->name, written[1]->name)});
      } else if (!field.default_value) {
        obstacles.push_back({Change::Kind::kFieldAdded, place.Key(field.name), Describe(*field.type)});
      }
    }
  }

  AvroResolution resolution_;
  PairWalk walk_;
};

}  // namespace

std::vector<Obstacle> AvroObstacles(const AvroType& reader, const AvroType& writer) {
  AvroExplainer explainer;
  explainer.Explain(reader, writer, {});
  return std::move(explainer.obstacles);
}

}  // namespace weir::schema
