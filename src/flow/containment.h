#pragma once

#include "flow/engine.h"

namespace weir::flow {

// Records what an inspection found at `place`, opens or extends incidents, and holds products.
// Call it with the engine's mutex, in a transaction. Returns the findings that it newly recorded.
std::vector<detect::Finding> Contain(Engine& engine, const std::string& feed, Sequence place,
                                     const detect::Inspection& inspection, const std::string& actor = {});

// Reopens an incident for these findings, under the same conditions as Contain.
void Reopen(Engine& engine, control::Incident& incident, const std::vector<detect::Finding>& findings,
            const std::string& why, const std::string& actor = {});

// For a product that is about to read a feed's history from `after` on: reopens the incidents that ended
// with nobody having decided about a change that this product would be harmed by.
void ReopenForNewReader(Engine& engine, const ProductOptions& product, const std::string& feed,
                        Sequence after);

// For a finding from outside inspection, such as a source that fails. It is recorded once until
// Withdraw ends it. If it is breaking, it holds from the log's end. Returns whether it was new.
bool Raise(Engine& engine, const std::string& feed, detect::Finding finding, const std::string& actor = {});
// Ends the raised finding that has this one's key, if there is one, with this one's message.
void Withdraw(Engine& engine, const std::string& feed, detect::Finding finding);

// One sentence for a set of findings.
std::string Summarize(const std::vector<detect::Finding>& findings);

}  // namespace weir::flow
