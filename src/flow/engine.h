#pragma once

#include <map>
#include <mutex>

#include "control/ledger.h"
#include "detect/baseline.h"
#include "flow/intake.h"
#include "flow/options.h"
#include "flow/state_folder.h"
#include "flow/views.h"

namespace weir::flow {

// The parts that the functions of this folder work on. It starts no threads, and any may use it.
//
// Locks are taken in this order: a product's delivery lock, `mutex`, the intake's, a transaction.
// Functions take the locks that they need, and none holds `mutex` while a sink writes.
class Engine {
 public:
  Engine(FileSystem& files, const Clock& clock, Options options, store::Database& database,
         std::string configuration = {});

  // For a process that has just taken the state folder's lock: catches up with what a crash left in
  // the log and with the configuration. It delivers nothing.
  void Recover();
  void RecoverFolder();  // The first half: only what concerns this state folder.

  // The saved baseline, for reading or for a trial.
  detect::Baseline LoadBaseline(const std::string& feed);
  // Lends the feed's baseline to `work`, which must SaveBaseline in a transaction if it changes it.
  // If `work` throws, its changes are forgotten.
  // With `anew` it lends an empty one, and does not read what is stored.
  void WithBaseline(const std::string& feed, const std::function<void(detect::Baseline&)>& work,
                    bool anew = false);
  void SaveBaseline(const std::string& feed, const detect::Baseline& baseline);

  // Adds to the audit trail, at the present time.
  void Record(control::Event event);

  store::Lock& DeliveryLock(const std::string& product) {
    return ledger.database.NamedLock("delivery " + product);
  }

  FileSystem& files;
  const Clock& clock;
  const Options options;
  const std::string configuration;  // A digest of the settings that workers must agree on.
  const StateFolder folder{options.state};
  control::Ledger ledger;
  Intake intake{files, clock, folder, options, ledger};
  Originals originals{files, folder, options, ledger};
  Views views{files, folder, options, ledger, originals};
  std::unique_ptr<lineage::Lineage> lineage;  // The declared one, unless replaced before Recover.

 private:
  std::unique_ptr<store::Lock> decisions_;

 public:
  // Over every decision: inspection, holds, shadow, release. Taking it throws Error(kRefused) while
  // other workers have put another configuration in force.
  store::Lock& mutex = *decisions_;

 private:
  struct CachedBaseline {
    detect::Baseline baseline;
    int64_t version = 0;  // As stored. Another worker may have saved a later one.
  };

  std::map<std::string, CachedBaseline> baselines_;
  const detect::Baseline* lent_ = nullptr;  // By WithBaseline.
  int64_t lent_version_ = 0;
};

}  // namespace weir::flow
