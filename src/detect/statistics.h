#pragma once

#include <cstdint>
#include <vector>

// The few estimators that all detectors share. docs/detection.md explains them.
namespace weir::detect {

inline double Ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

double Median(std::vector<double> values);  // Zero of none.
double Quantile(const std::vector<double>& sorted, double at);
// Between the median and the mean deviation: proof against one outlier, yet not zero when most points tie.
double RobustSpread(const std::vector<double>& values, double center);
// A spread from few points is often too small.
double WidenedForFew(double spread, size_t points);
// The largest difference between the cumulative shares of two sorted samples, from 0 to 1.
double KolmogorovDistance(const std::vector<double>& a, const std::vector<double>& b);

// The chance that something not seen in `clean` trials then shows in each of `run` more.
double ChanceOfRun(double clean, double run);
// The relative entropy of a rate from an expected one, in nats a trial.
double Divergence(double rate, double expected);

// What the next point of a series should be.
struct Forecast {
  double center = 0;
  double spread = 0;  // A robust standard deviation, widened when there are few points.
  double low = 0;     // The range of the past, and for a moving series of its past steps from here.
  double high = 0;

  double Beyond(double value) const { return value > high ? value - high : value < low ? low - value : 0; }
};

// Takes the series for a steady level or for a walk with a trend, whichever has explained it better.
Forecast Predict(const std::vector<double>& series);

struct Rate {
  double hits = 0;
  double total = 0;

  double share() const { return Ratio(hits, total); }
};

inline Rate RateOf(uint64_t hits, uint64_t total) {
  return {static_cast<double>(hits), static_cast<double>(total)};
}
// How much likelier the two are as different rates than as one, in nats. Zero unless `now` is the higher.
double EvidenceOfRise(Rate now, Rate past);

// The rates that a batch may truly have, apart from the luck of its sample.
struct RateBand {
  double usual = 0;
  double low = 0;
  double high = 0;
  double swing = 0;  // The spread between batches beyond sampling, on the arcsine scale.
  double total = 0;  // The trials behind it.

  // By how many standard deviations of sampling a batch lies outside the band. Negative below it.
  double Surprise(Rate now) const;
};

RateBand BandOf(const std::vector<Rate>& past);

}  // namespace weir::detect
