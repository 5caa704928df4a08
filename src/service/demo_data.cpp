#include "service/demo_data.h"

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"

namespace weir::service {
namespace {

constexpr const char* kDemoConfig =
    R"(# Eight products read `orders`. Three use `category_code`, and one of those joins `customers`.
state: .weir

feeds:
  orders: {}
  customers: {}

products:
  category_sales:
    owner: analytics@example.com
    inputs:
      orders: [category_code, amount, customer_id]
      customers: [id, region]
    sink: {directory: out/category_sales}
  category_trends:
    owner: analytics@example.com
    inputs: {orders: [category_code, ordered_at]}
    sink: {directory: out/category_trends}
  recommendations:
    owner: ml@example.com
    inputs: {orders: [category_code, customer_id]}
    sink: {directory: out/recommendations}
  revenue:
    owner: finance@example.com
    inputs: {orders: [amount, ordered_at]}
    sink: {directory: out/revenue}
  invoices:
    owner: finance@example.com
    inputs: {orders: [order_id, amount, customer_id]}
    sink: {directory: out/invoices}
  fulfilment:
    owner: operations@example.com
    inputs: {orders: [order_id, customer_id]}
    sink: {directory: out/fulfilment}
  fraud_checks:
    owner: risk@example.com
    inputs: {orders: [customer_id, amount]}
    sink: {directory: out/fraud_checks}
  order_counts:
    owner: operations@example.com
    inputs: {orders: [order_id, ordered_at]}
    sink: {directory: out/order_counts}
)";

enum class OrderShape { kUsual, kMoved, kMovedWithNumbers };

// The same "random" numbers on every machine.
uint64_t DemoDraw(std::string_view what, int number, uint64_t below) { return Hash64(what, number) % below; }

constexpr int kDayOfChange = 33;

std::string DemoDate(Time day_of_change, int day) {
  return FormatDate(day_of_change + std::chrono::days(day - kDayOfChange));
}

std::string DemoOrders(const std::string& date, int day, int count, OrderShape shape) {
  constexpr const char* kCategories[] = {"books", "garden", "kitchen", "toys"};
  std::string lines;
  for (int i = 0; i < count; ++i) {
    const int number = day * 10 + i;
    const char* category = kCategories[(day + i) % 4];
    const std::string amount =
        fmt::format("{}.{}0", 12 + DemoDraw("units", number, 80), DemoDraw("cents", number, 10));
    Json order = Json::Object(
        {{"order_id", fmt::format("o-{}", 1000 + number)},
         {"ordered_at", fmt::format("{}T{:02}:{:02}:00Z", date, 8 + 2 * i, DemoDraw("minute", number, 60))},
         {"customer_id", fmt::format("c-{}", 101 + DemoDraw("customer", number, 31))}});
    if (shape == OrderShape::kUsual) {
      order.Set("category_code", category);
    } else {
      order.Set("category", Json::Object({{"code", category}}));
    }
    order.Set("amount",
              shape == OrderShape::kMovedWithNumbers ? Json(Json::Number(amount).AsDouble()) : Json(amount));
    lines += order.Dump() + "\n";
  }
  return lines;
}

std::string DemoCustomer(int day) {
  constexpr const char* kRegions[] = {"north", "south", "west"};
  return Json::Object({{"id", fmt::format("c-{}", 100 + day)}, {"region", kRegions[day % 3]}}).Dump() + "\n";
}

bool IsVacant(FileSystem& files, const std::string& folder) {
  const std::optional<FileInfo> info = files.Stat(folder);
  return !info || (info->is_directory && files.List(folder).empty());
}

}  // namespace

DemoFolder WriteDemoFolder(FileSystem& files, std::string folder, Time day_of_change) {
  if (folder.empty()) {
    folder = "weir-demo";
    for (int number = 2; !IsVacant(files, folder); ++number) folder = fmt::format("weir-demo-{}", number);
  }
  if (!IsVacant(files, folder))
    Fail(ErrorCode::kInvalid, "{} is not empty; name a new folder for the demo", folder);

  const auto write = [&](const std::string& place, std::string_view feed, int day, const std::string& lines) {
    std::string path = fmt::format("{}/{}-{}.jsonl", place, feed, DemoDate(day_of_change, day));
    MakeDirectories(files, JoinPath(folder, place));
    WriteFile(files, JoinPath(folder, path), lines);
    return path;
  };
  const auto orders = [&](const std::string& place, int day, int count, OrderShape shape) {
    return write(place, "orders", day, DemoOrders(DemoDate(day_of_change, day), day, count, shape));
  };
  for (int day = 1; day < kDayOfChange - 1; ++day) {
    orders("history/orders", day, 3 + static_cast<int>(DemoDraw("count", day, 4)), OrderShape::kUsual);
  }
  for (int day = 1; day < kDayOfChange; ++day)
    write("history/customers", "customers", day, DemoCustomer(day));
  WriteFile(files, JoinPath(folder, "weir.yaml"), kDemoConfig);
  return {.path = folder,
          .normal_orders = orders("incoming", kDayOfChange - 1, 4, OrderShape::kUsual),
          .moved_orders = orders("incoming", kDayOfChange, 3, OrderShape::kMoved),
          .customer = write("incoming", "customers", kDayOfChange, DemoCustomer(kDayOfChange)),
          .later_orders = orders("incoming", kDayOfChange + 1, 4, OrderShape::kMoved),
          .numeric_orders = orders("incoming", kDayOfChange + 2, 3, OrderShape::kMovedWithNumbers)};
}

}  // namespace weir::service
