#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "base/json.h"
#include "recover/shadow/comparison.h"

namespace weir::recover {

struct Difference {
  std::vector<FieldPath> altered;  // Values that differ, appear or vanish, down to the leaves.
  std::vector<FieldPath> gone;     // The outermost of the keys that vanish.
};

// Compares pairs of records. The order of keys does not count; the spelling of a number does.
class Differ {
 public:
  // It leaves out the paths that it remembers having given before.
  Difference Next(const Json& before, const Json& after);

 private:
  struct Node {
    FieldPath path;
    std::map<std::string, std::unique_ptr<Node>> keys;
    std::unique_ptr<Node> items;
    bool altered = false;
    bool gone = false;
  };

  Node& Key(Node& object, const std::string& key);
  Node& Items(Node& array);
  void AddLeaves(const Json& value, Node& at, Difference& out);
  void Compare(const Json& before, const Json& after, Node& at, Difference& out);

  Node root_;
  size_t nodes_ = 0;
};

}  // namespace weir::recover
