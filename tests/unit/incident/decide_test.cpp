#include "incident/decide.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "base/error.h"

namespace weir::incident {
namespace {

using control::EventType;
using control::Resolution;
using control::State;

constexpr Time kNow{std::chrono::days(20'000)};

detect::Finding ChangeAt(int64_t sequence) {
  return {.kind = detect::Kind::kTypeChanged,
          .severity = detect::Severity::kBreaking,
          .field = FieldPath::Parse("amount"),
          .sequence = {sequence},
          .message = "amount is text now."};
}

control::Hold Wanted(const std::string& product, int64_t at) {
  return {.incident = {1}, .product = product, .at = {at}, .reason = "it reads amount", .findings = {"k"}};
}

// What contain::Apply does with a decision, in memory.
void Store(const Decision& decision, Situation& situation) {
  if (decision.incident.episode != situation.incident.episode) situation.findings.clear();
  for (const detect::Finding& finding : decision.findings) situation.findings.push_back({.finding = finding});
  situation.incident = decision.incident;
  situation.holds = HoldsAfter(situation.holds, decision.holds);
}

// Draws commands, whether or not they are allowed, and a world that changes between them.
class Dice {
 public:
  explicit Dice(uint32_t seed) : random_(seed) {}

  void ChangeWorld(Situation& situation) {
    for (Product& product : situation.products) {
      if (!OneIn(4)) continue;
      product.held_by_others = OneIn(4);
      product.impact = {.declared = OneIn(5) ? "edited" : "", .reached = Place(), .earliest_stop = Place()};
      if (OneIn(3)) continue;
      control::Hold& wanted = product.impact.wanted.emplace(Wanted(product.name, Place().value));
      wanted.enforced = !OneIn(4);
      wanted.unknown = OneIn(3);
      wanted.declared = product.impact.declared;
      wanted.findings = {OneIn(2) ? "k" : "other"};
    }
    for (control::StoredFinding& stored : situation.findings) stored.over = OneIn(3);
  }

  Command NextCommand(const Situation& situation) {
    const std::vector<detect::Finding> findings = {ChangeAt(Place().value)};
    const control::details::Approval approval{
        .sha256 = "abc", .kind = Resolution::kRepair, .budget = OneIn(4) ? 9 : 10, .backlog = 10};
    const std::vector<Command> commands = {Open{findings, Place()},
                                           OpenForResend{"again.csv", Place(), Place()},
                                           Reopen{findings, "", Place(), OneIn(3)},
                                           SeeAgain{Place()},
                                           EndFinding(),
                                           ReviewHolds(),
                                           ConfirmLineage(),
                                           DoubtLineage(),
                                           RecordShadow{{.kind = Resolution::kRepair, .passed = !OneIn(4)}},
                                           VoidPass(),
                                           Approve{approval, OneIn(4) ? "" : HoldsDigest(situation.holds)},
                                           Verify(),
                                           Accept{.reason = "fine", .once = OneIn(2)},
                                           RollBack{Place(), findings}};
    return commands[random_() % (situation.incident.episode == 0 ? 2 : commands.size())];
  }

 private:
  bool OneIn(uint32_t n) { return random_() % n == 0; }
  Sequence Place() { return {static_cast<int64_t>(1 + random_() % 9)}; }

  std::mt19937 random_;
};

void CheckHolds(const Situation& before, const Command& command, const Decision& decision,
                const Situation& after) {
  const bool by_person = std::holds_alternative<Approve>(command) || std::holds_alternative<Accept>(command);
  std::vector<std::string> released;
  for (const control::Hold& hold : before.holds) {
    if (!hold.enforced) continue;
    const Product& product = *std::ranges::find(before.products, hold.product, &Product::name);
    if (const control::Hold* now = HoldOn(after.holds, hold.product)) {
      EXPECT_TRUE(now->enforced);
      EXPECT_EQ(now->at, hold.at);
      EXPECT_TRUE(hold.unknown ||
                  (!now->unknown && std::ranges::count(now->findings, hold.findings.front()) == 1));
    } else if (!by_person) {
      // Only a hold for unknown lineage clears itself, and not through an edit.
      EXPECT_TRUE(hold.unknown && !product.impact.wanted && product.impact.declared == hold.declared);
    } else if (!product.held_by_others) {
      released.push_back(hold.product);
    }
  }
  EXPECT_EQ(decision.released, released);
  EXPECT_TRUE(IsOpen(after.incident.state) || after.holds.empty());

  if (std::holds_alternative<DoubtLineage>(command)) {
    EXPECT_EQ(HoldsDigest(after.holds), HoldsDigest(before.holds));
    return;
  }
  if (!PlacesHolds(before.incident, command) || std::holds_alternative<ConfirmLineage>(command)) return;
  for (const Product& product : before.products) {
    const ProductImpact& impact = product.impact;
    const bool has_it_all = after.incident.change_ended && impact.reached >= after.incident.last_seen;
    if (!impact.wanted || !impact.wanted->enforced || has_it_all) continue;
    const control::Hold* hold = HoldOn(after.holds, product.name);
    EXPECT_TRUE(hold != nullptr && hold->enforced) << product.name;
  }
}

void CheckIncident(const Situation& before, const Command& command, const Decision& decision) {
  const control::Incident& was = before.incident;
  const control::Incident& now = decision.incident;
  EXPECT_EQ(now.resolved_at.has_value(), now.state == State::kResolved);
  EXPECT_EQ(now.resolution == Resolution::kNone, IsOpen(now.state));
  EXPECT_EQ(now.approval.has_value(), IsApproved(now.resolution));
  EXPECT_EQ(now.episode,
            was.episode + (was.episode == 0 || (!IsOpen(was.state) && IsOpen(now.state)) ? 1 : 0));
  EXPECT_GE(now.last_seen, was.last_seen);
  EXPECT_TRUE(now.state == was.state || !decision.events.empty());
  if (now.state != State::kReplaying || was.state == State::kReplaying) return;
  const auto* approve = std::get_if<Approve>(&command);
  ASSERT_NE(approve, nullptr);
  EXPECT_EQ(was.state, State::kAwaitingApproval);
  EXPECT_EQ(approve->holds, HoldsDigest(before.holds));
  EXPECT_GE(approve->approval.budget, approve->approval.backlog);
  EXPECT_EQ(decision.events.back().actor, "ana");
}

TEST(Decide, KeepsThePromisesWhateverHappensInWhateverOrder) {
  std::set<EventType> told;
  for (uint32_t seed = 1; seed <= 300 && !HasFailure(); ++seed) {
    Dice dice(seed);
    Situation situation{.incident = {.id = {1}, .feed = "orders", .episode = 0},
                        .products = {{"a", true}, {"b", true}, {"c", true}}};
    for (int step = 0; step < 60 && !HasFailure(); ++step) {
      SCOPED_TRACE(fmt::format("seed {}, step {}", seed, step));
      dice.ChangeWorld(situation);
      const Command command = dice.NextCommand(situation);
      const Situation before = situation;
      Decision decision;
      try {
        decision = Decide(before, command, "ana", kNow);
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::kRefused);
        continue;
      }
      Store(decision, situation);
      CheckIncident(before, command, decision);
      CheckHolds(before, command, decision, situation);
      for (const control::Event& event : decision.events) {
        told.insert(event.type);
        const Json detail = control::ToJson(event.detail);
        EXPECT_EQ(control::ToJson(control::DetailFromJson(event.type, detail)), detail);
      }
    }
  }
  EXPECT_EQ(told.size(), 14U);  // Every event that a decision can cause.
}

TEST(Decide, StopsAProductThatHasPassedTheChangeWhereItIs) {
  Situation situation{.incident = {.id = {1}, .feed = "orders", .episode = 0},
                      .products = {{"ahead", true}, {"behind", true}, {"other", true}}};
  situation.products[0].impact = {.wanted = Wanted("ahead", 4), .reached = {6}, .earliest_stop = {7}};
  situation.products[1].impact = {.wanted = Wanted("behind", 4), .reached = {1}, .earliest_stop = {2}};
  const Decision decision = Decide(situation, Open{{ChangeAt(4)}, {8}}, "", kNow);

  ASSERT_EQ(decision.holds.saved.size(), 2U);
  EXPECT_EQ(decision.holds.saved[0].at, Sequence{7});
  EXPECT_EQ(decision.holds.saved[1].at, Sequence{4});
  EXPECT_EQ(decision.incident.began, Sequence{4});
  EXPECT_EQ(decision.events.at(0).message, "amount is text now. Holding ahead and behind");
  EXPECT_THAT(decision.events[0].As<control::details::WhoIsHeld>()->running, ::testing::ElementsAre("other"));
}

}  // namespace
}  // namespace weir::incident
