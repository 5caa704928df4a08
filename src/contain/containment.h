#pragma once

#include "config/options.h"
#include "contain/deps.h"
#include "control/tables.h"

namespace weir::contain {

// Records what an inspection found at `place`, opens or extends incidents, and holds products.
// Call it in a transaction. Returns the findings that it newly recorded.
std::vector<detect::Finding> Contain(const Deps& deps, const std::string& feed, Sequence place,
                                     const detect::Inspection& inspection, const std::string& actor = {});

// Makes the products that these changes would hold wait at their start, and lets the feed's other readers go
// on. Call it in a transaction.
void AwaitEvidence(const Deps& deps, const std::string& feed, const std::vector<detect::Finding>& suspected);

// For a product that is about to read a feed's history from `after` on: reopens the incidents that ended
// with nobody having decided about a change that this product would be harmed by.
void ReopenForReader(const Deps& deps, const config::ProductOptions& product, const std::string& feed,
                     Sequence after);

// For a finding from outside inspection, such as a source that fails. It is recorded once until
// Withdraw ends it. If it is breaking, it holds from the log's end. Returns whether it was new.
bool Raise(const Deps& deps, const std::string& feed, detect::Finding finding, const std::string& actor = {});
// Ends the raised finding that has this one's key, if there is one, with this one's message.
void Withdraw(const Deps& deps, const std::string& feed, detect::Finding finding);

// The warnings about the feed's source, of any kind, that still hold.
std::vector<std::string> SourceProblems(control::Tables& tables, const std::string& feed);

// Whether people have been told that the feed's topic is not being read. Then the feed is not just late.
bool HasTopicTrouble(control::Tables& tables, const config::FeedOptions& feed);

}  // namespace weir::contain
