#pragma once

#include <string>

#include "flow/state_folder.h"
#include "store/database.h"

namespace weir::flow {

class Engine;
class Sink;
struct FeedOptions;
struct ProductOptions;

// What is on one worker's disk is left to that worker. Without a shared database, everything is here.

// The embedded log is in one state folder, its keeper's: the first that needs it.
std::string LogKeeper(store::Database& database);  // Its worker id; empty while there is none.
bool KeepsLog(FileSystem& files, const StateFolder& folder, store::Database& database);
bool TryToKeepLog(FileSystem& files, const StateFolder& folder, store::Database& database);
// As TryToKeepLog, but throws Error(kRefused), naming the keeper.
void RequireLog(FileSystem& files, const StateFolder& folder, store::Database& database);
void AppointLogKeeper(FileSystem& files, const StateFolder& folder, store::Database& database);

bool ReadsHere(Engine& engine, const FeedOptions& feed);  // Whether this process can read its batches.

// Whether this process can read all of the product's inputs and write to `sink`, which may be null. A
// directory belongs to the first worker that delivers to it, and to those that see the mark it leaves there.
bool DeliversHere(Engine& engine, const ProductOptions& product, const Sink* sink);

}  // namespace weir::flow
