#include "time/icalendar.h"

#include <libical/ical.h>

#include <memory>
#include <set>

#include "base/error.h"

namespace weir {
namespace {

using std::chrono::sys_days;

sys_days DayAt(time_t seconds) {
  return std::chrono::floor<std::chrono::days>(std::chrono::sys_seconds(std::chrono::seconds(seconds)));
}

std::string TextOr(const char* text, const char* otherwise) { return text != nullptr ? text : otherwise; }

std::vector<icalproperty*> PropertiesOf(icalcomponent* event) {
  std::vector<icalproperty*> all;
  for (icalproperty* one = icalcomponent_get_first_property(event, ICAL_ANY_PROPERTY); one != nullptr;
       one = icalcomponent_get_next_property(event, ICAL_ANY_PROPERTY))
    all.push_back(one);
  return all;
}

std::vector<icalcomponent*> EventsIn(icalcomponent* parent) {
  if (icalcomponent_isa(parent) == ICAL_VEVENT_COMPONENT) return {parent};
  std::vector<icalcomponent*> events;
  for (icalcomponent* child = icalcomponent_get_first_component(parent, ICAL_ANY_COMPONENT); child != nullptr;
       child = icalcomponent_get_next_component(parent, ICAL_ANY_COMPONENT))
    std::ranges::copy(EventsIn(child), std::back_inserter(events));
  return events;
}

// Takes the zones off its times, so that each falls on the day that it names.
void Prepare(icalcomponent* event, const std::string& name) {
  for (icalproperty* property : PropertiesOf(event)) {
    icalproperty_remove_parameter_by_kind(property, ICAL_TZID_PARAMETER);
    const icalproperty_kind kind = icalproperty_isa(property);
    if (kind == ICAL_RRULE_PROPERTY && icalproperty_get_rrule(property).freq < ICAL_DAILY_RECURRENCE)
      Fail(ErrorCode::kInvalid, "the event '{}' repeats within a day, and a calendar has whole days", name);
    if (kind != ICAL_XLICERROR_PROPERTY) continue;
    // libical drops what it cannot read. Only a time matters here.
    const std::string problem = TextOr(icalproperty_get_xlicerror(property), "");
    for (const char* key : {"DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE"}) {
      if (problem.find(key) != std::string::npos)
        Fail(ErrorCode::kInvalid, "the {} of the event '{}' cannot be read", key, name);
    }
  }
  if (icaltime_is_null_time(icalcomponent_get_dtstart(event)) != 0)
    Fail(ErrorCode::kInvalid, "the event '{}' has no DTSTART", name);
}

std::vector<DayRange> Occurrences(icalcomponent* event, const std::string& name) {
  std::vector<time_t> starts;
  const auto add = [](icalcomponent* /*event*/, icaltime_span* span, void* into) {
    static_cast<std::vector<time_t>*>(into)->push_back(span->start);
  };
  icalcomponent_foreach_recurrence(event, icaltime_from_string("19700101T000000Z"),
                                   icaltime_from_string("21000101T000000Z"), add, &starts);
  // DTEND is the first instant after the event. libical's spans take in all of that day.
  const time_t length = std::max(icaldurationtype_as_int(icalcomponent_get_duration(event)), 1);
  std::vector<DayRange> ranges;
  ranges.reserve(starts.size());
  for (const time_t start : starts) ranges.push_back({DayAt(start), DayAt(start + length - 1), name});
  return ranges;
}

}  // namespace

std::vector<DayRange> ReadIcalendar(const std::string& text) {
  const std::unique_ptr<icalcomponent, void (*)(icalcomponent*)> root(
      icalparser_parse_string(text.c_str() + (text.starts_with("\xEF\xBB\xBF") ? 3 : 0)), icalcomponent_free);
  if (!root)
    Fail(ErrorCode::kInvalid, "it is no whole iCalendar file, from BEGIN:VCALENDAR to END:VCALENDAR");
  const std::vector<icalcomponent*> events = EventsIn(root.get());
  std::set<std::pair<std::string, sys_days>> replaced;  // Repeats that another event moves or cancels.
  for (icalcomponent* event : events) {
    const icaltimetype repeat = icalcomponent_get_recurrenceid(event);
    if (icaltime_is_null_time(repeat) == 0)
      replaced.emplace(TextOr(icalcomponent_get_uid(event), ""), DayAt(icaltime_as_timet(repeat)));
  }
  std::vector<DayRange> ranges;
  for (icalcomponent* event : events) {
    if (icalcomponent_get_status(event) == ICAL_STATUS_CANCELLED) continue;
    const std::string name = TextOr(icalcomponent_get_summary(event), "");
    const bool replaces = icaltime_is_null_time(icalcomponent_get_recurrenceid(event)) == 0;
    Prepare(event, name);
    for (DayRange& range : Occurrences(event, name)) {
      if (replaces || !replaced.contains({TextOr(icalcomponent_get_uid(event), ""), range.first}))
        ranges.push_back(std::move(range));
    }
  }
  return ranges;
}

}  // namespace weir
