#include "support/simulated_disk.h"

#include <random>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace weir::testing {

struct SimulatedDisk::Node {
  struct Change {
    uint64_t offset = 0;
    std::optional<std::string> bytes;  // Nothing for a truncation.

    void ApplyTo(std::string& content) const {
      if (!bytes || content.size() < offset) content.resize(offset);
      if (bytes) content.replace(offset, bytes->size(), *bytes);
    }
  };
  using Entries = std::map<std::string, std::shared_ptr<Node>>;

  void Make(Change change) {
    change.ApplyTo(content);
    unsynced.push_back(std::move(change));
  }

  bool is_directory = false;
  bool renamed = false;
  std::string content;
  std::string durable_content;
  std::vector<Change> unsynced;
  Entries entries;
  Entries durable_entries;
};

namespace {

using DiskNode = SimulatedDisk::Node;

std::vector<std::string> PathSteps(const std::string& path) {
  std::vector<std::string> steps;
  for (const std::string& step : Split(path, '/')) {
    if (step == "..") {
      if (!steps.empty()) steps.pop_back();
    } else if (!step.empty() && step != ".") {
      steps.push_back(step);
    }
  }
  return steps;
}

std::shared_ptr<DiskNode> CloneNode(const DiskNode& node,
                                    std::map<const DiskNode*, std::shared_ptr<DiskNode>>& clones) {
  if (clones.contains(&node)) return clones[&node];
  auto clone = clones[&node] = std::make_shared<DiskNode>(node);
  for (auto* entries : {&clone->entries, &clone->durable_entries}) {
    for (auto& [name, child] : *entries) child = CloneNode(*child, clones);
  }
  return clone;
}

// With no `random`, nothing unsynced survives.
void LosePower(DiskNode& node, std::mt19937_64* random) {
  const auto pick = [&](uint64_t choices) { return random != nullptr ? (*random)() % choices : 0; };
  for (DiskNode::Change& change : node.unsynced) {
    const uint64_t fate = pick(4);
    if (fate == 0) continue;
    if (fate == 1 && change.bytes) change.bytes->resize(pick(change.bytes->size() + 1));
    change.ApplyTo(node.durable_content);
  }
  node.unsynced.clear();
  node.content = node.durable_content;

  // A rename is atomic, so it never loses the old name while the new one may be lost too.
  std::erase_if(node.durable_entries, [&](const auto& entry) {
    return !node.entries.contains(entry.first) && !entry.second->renamed && pick(2) == 1;
  });
  for (const auto& [name, child] : node.entries) {
    if (pick(2) == 1) node.durable_entries[name] = child;
  }
  // A rename that half survived leaves two names; from here on they are two files.
  for (auto& [name, child] : node.durable_entries) {
    LosePower(*child, random);
    child = std::make_shared<DiskNode>(*child);
  }
  node.entries = node.durable_entries;
}

void CollectFiles(const DiskNode& node, const std::string& path, std::map<std::string, std::string>& files) {
  if (!node.is_directory) files[path] = node.content;
  for (const auto& [name, child] : node.entries)
    CollectFiles(*child, fmt::format("{}/{}", path, name), files);
}

}  // namespace

class SimulatedDisk::Handle final : public File {
 public:
  Handle(SimulatedDisk& disk, std::string path, std::shared_ptr<Node> node, bool writable)
      : disk_(disk), path_(std::move(path)), node_(std::move(node)), writable_(writable), life_(disk.life_) {}

  size_t ReadAt(uint64_t offset, char* buffer, size_t size) override {
    const auto lock = Begin();
    disk_.Enter("ReadAt", path_);
    return offset >= node_->content.size() ? 0 : node_->content.copy(buffer, size, offset);
  }

  void WriteAt(uint64_t offset, std::string_view bytes) override {
    const auto lock = Begin();
    WEIR_CHECK(writable_);
    disk_.Enter("WriteAt", path_, offset + bytes.size() > node_->content.size(),
                [&] { node_->Make({offset, std::string(bytes.substr(0, bytes.size() / 2))}); });
    node_->Make({offset, std::string(bytes)});
  }

  void Truncate(uint64_t size) override {
    const auto lock = Begin();
    WEIR_CHECK(writable_);
    disk_.Enter("Truncate", path_);
    node_->Make({size, std::nullopt});
  }

  void Sync() override {
    const auto lock = Begin();
    // As Linux does: the pages stay readable, but count as clean.
    disk_.Enter("Sync", path_, false, [&] {
      std::erase_if(node_->unsynced, [](const Node::Change& change) { return change.bytes.has_value(); });
    });
    for (const Node::Change& change : node_->unsynced) change.ApplyTo(node_->durable_content);
    node_->unsynced.clear();
  }

  uint64_t Size() override {
    const auto lock = Begin();
    disk_.Enter("Size", path_);
    return node_->content.size();
  }

 private:
  std::unique_lock<std::recursive_mutex> Begin() {
    std::unique_lock lock(disk_.mutex_);
    if (life_ != disk_.life_) Fail(ErrorCode::kIo, "{}: opened before the restart", path_);
    return lock;
  }

  SimulatedDisk& disk_;
  std::string path_;
  std::shared_ptr<Node> node_;
  bool writable_;
  int64_t life_;
};

class SimulatedDisk::Lock final : public FileLock {
 public:
  Lock(SimulatedDisk& disk, std::string path) : disk_(disk), path_(std::move(path)), life_(disk.life_) {}
  ~Lock() override {
    const std::lock_guard lock(disk_.mutex_);
    if (life_ == disk_.life_) disk_.locks_.erase(path_);
  }

 private:
  SimulatedDisk& disk_;
  std::string path_;
  int64_t life_;
};

SimulatedDisk::SimulatedDisk() : root_(std::make_shared<Node>(Node{.is_directory = true})) {}
SimulatedDisk::~SimulatedDisk() = default;

std::unique_ptr<SimulatedDisk> SimulatedDisk::Clone() const {
  const std::lock_guard lock(mutex_);
  auto clone = std::make_unique<SimulatedDisk>();
  std::map<const Node*, std::shared_ptr<Node>> clones;
  clone->root_ = CloneNode(*root_, clones);
  return clone;
}

void SimulatedDisk::Plan(Fault fault, int64_t call) {
  const std::lock_guard lock(mutex_);
  fault_ = fault;
  calls_to_fault_ = call;
  struck_call_.clear();
}

void SimulatedDisk::Heal() {
  const std::lock_guard lock(mutex_);
  fault_.reset();
}

bool SimulatedDisk::struck() const { return !struck_call().empty(); }

std::string SimulatedDisk::struck_call() const {
  const std::lock_guard lock(mutex_);
  return struck_call_;
}

int64_t SimulatedDisk::calls() const {
  const std::lock_guard lock(mutex_);
  return calls_;
}

void SimulatedDisk::Restart() {
  const std::lock_guard lock(mutex_);
  ++life_;
  locks_.clear();
  fault_.reset();
}

void SimulatedDisk::CutPower(uint64_t seed) {
  const std::lock_guard lock(mutex_);
  Restart();
  std::mt19937_64 random(seed);
  LosePower(*root_, seed == 0 ? nullptr : &random);
}

std::map<std::string, std::string> SimulatedDisk::Contents() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string> files;
  CollectFiles(*root_, "", files);
  return files;
}

void SimulatedDisk::Enter(std::string_view call, const std::string& path, bool grows,
                          const std::function<void()>& partly) {
  ++calls_;
  if (!fault_) return;
  const Fault fault = *fault_;
  const bool only_looks =
      call == "ReadAt" || call == "Size" || call == "Stat" || call == "List" || call == "OpenToRead";
  if ((fault == Fault::kFull && !grows) || (fault == Fault::kStop && only_looks && !struck())) return;
  if (--calls_to_fault_ > 0) return;
  if (fault == Fault::kErrorOnce) fault_.reset();
  if (!struck()) {
    struck_call_ = fmt::format("{} {}", call, path);
    if (partly && fault != Fault::kStop) partly();
  }
  Fail(ErrorCode::kIo, "{} {}: {}", call, path, fault == Fault::kFull ? kFullMessage : "Input/output error");
}

std::shared_ptr<SimulatedDisk::Node> SimulatedDisk::Find(const std::string& path) const {
  std::shared_ptr<Node> node = root_;
  for (const std::string& step : PathSteps(path)) {
    const auto child = node->entries.find(step);
    if (child == node->entries.end()) return nullptr;
    node = child->second;
  }
  return node;
}

SimulatedDisk::Node& SimulatedDisk::RequireDirectory(const std::string& path) const {
  const auto node = Find(path);
  if (!node || !node->is_directory) Fail(ErrorCode::kNotFound, "{}: no such folder", path);
  return *node;
}

std::unique_ptr<File> SimulatedDisk::Open(const std::string& path, Mode mode) {
  const std::lock_guard lock(mutex_);
  auto node = Find(path);
  Enter(mode == Mode::kRead ? "OpenToRead" : "Open", path, !node && mode != Mode::kRead);
  if (!node) {
    if (mode == Mode::kRead) Fail(ErrorCode::kNotFound, "{}: no such file", path);
    node = RequireDirectory(DirectoryName(path)).entries[BaseName(path)] = std::make_shared<Node>();
  }
  if (node->is_directory) Fail(ErrorCode::kIo, "{} is a folder", path);
  if (mode == Mode::kReplace) node->Make({0, std::nullopt});
  return std::make_unique<Handle>(*this, path, node, mode != Mode::kRead);
}

std::optional<FileInfo> SimulatedDisk::Stat(const std::string& path) {
  const std::lock_guard lock(mutex_);
  Enter("Stat", path);
  const auto node = Find(path);
  if (!node) return std::nullopt;
  return FileInfo{.is_directory = node->is_directory, .size = node->content.size()};
}

std::vector<std::string> SimulatedDisk::List(const std::string& directory) {
  const std::lock_guard lock(mutex_);
  Enter("List", directory);
  std::vector<std::string> names;
  for (const auto& [name, child] : RequireDirectory(directory).entries) names.push_back(name);
  return names;
}

void SimulatedDisk::MakeDirectory(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const bool exists = Find(path) != nullptr;
  Enter("MakeDirectory", path, !exists);
  if (exists) return;
  RequireDirectory(DirectoryName(path)).entries[BaseName(path)] =
      std::make_shared<Node>(Node{.is_directory = true});
}

void SimulatedDisk::Rename(const std::string& from, const std::string& to) {
  const std::lock_guard lock(mutex_);
  Enter("Rename", to);
  const auto node = Find(from);
  if (!node) Fail(ErrorCode::kNotFound, "{}: no such file", from);
  Node& target = RequireDirectory(DirectoryName(to));
  RequireDirectory(DirectoryName(from)).entries.erase(BaseName(from));
  target.entries[BaseName(to)] = node;
  node->renamed = true;
}

void SimulatedDisk::Remove(const std::string& path) {
  const std::lock_guard lock(mutex_);
  Enter("Remove", path);
  const auto node = Find(path);
  if (!node) return;
  if (!node->entries.empty()) Fail(ErrorCode::kIo, "{}: the folder is not empty", path);
  RequireDirectory(DirectoryName(path)).entries.erase(BaseName(path));
  node->renamed = false;
}

void SimulatedDisk::SyncDirectory(const std::string& path) {
  const std::lock_guard lock(mutex_);
  Enter("SyncDirectory", path);
  Node& directory = RequireDirectory(path);
  directory.durable_entries = directory.entries;
}

DiskSpace SimulatedDisk::Space(const std::string& path) {
  const std::lock_guard lock(mutex_);
  Enter("Space", path);
  constexpr uint64_t kTotal = uint64_t{1} << 40;
  const bool full = fault_ == Fault::kFull && struck();
  return {.total_bytes = kTotal, .free_bytes = full ? 0 : kTotal};
}

std::unique_ptr<FileLock> SimulatedDisk::TryLock(const std::string& path) {
  const std::lock_guard lock(mutex_);
  Open(path, Mode::kUpdate);
  const std::string key = Join(PathSteps(path), "/");
  if (!locks_.insert(key).second) return nullptr;
  return std::make_unique<Lock>(*this, key);
}

std::string_view Name(SimulatedDisk::Fault fault) {
  switch (fault) {
    case SimulatedDisk::Fault::kErrorOnce:
      return "ErrorOnce";
    case SimulatedDisk::Fault::kErrorLasting:
      return "ErrorLasting";
    case SimulatedDisk::Fault::kFull:
      return "Full";
    case SimulatedDisk::Fault::kStop:
      return "Stop";
  }
  return {};
}

}  // namespace weir::testing
