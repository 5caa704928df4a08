#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

// Every threshold of detection, with its reason. Sizes of buffers and of messages stand where they are used.
//
// Evidence is in nats: the log of how much likelier a batch is after a change than without one. Surprise is
// in standard deviations. A level is a mean of log10 sizes, so 0.3 is twice as large.
namespace weir::detect {

// The budget. BarFor turns it into the surprise that one test must reach, and Context into its evidence.

// One in so many healthy batches may give a warning, whatever the number of fields.
inline constexpr double kBatchesPerFalseWarning = 100;
// A false hold costs far more, so it must be so many times rarer.
inline constexpr double kFalseWarningsPerFalseHold = 1000;
// A narrow feed gets no lower bar than this many fields would.
inline constexpr size_t kFewestFieldsInBudget = 5;
// Several tests look at each field, and a stream is judged far more often than files are.
inline constexpr double kSurpriseForTests = 0.2;
inline constexpr double kSurpriseForStreams = 1.7;
inline constexpr double kEvidenceForStreams = 10;  // The same, for a test that weighs evidence.
inline constexpr double kSurpriseWithoutFeed = 4;  // For a field that is judged by itself.
// The same budget for something that a field has never done. That happens seldom, so the number of fields
// does not count. ChanceOfRun gives the chance.
inline constexpr double kChanceToWarn = 1 / kBatchesPerFalseWarning;
inline constexpr double kChanceOfFirstTime = kChanceToWarn / 2;
inline constexpr double kChanceToHold = kChanceToWarn / kBatchesPerFalseWarning;
inline constexpr double kChanceInStream = kChanceToHold * kChanceToHold;
// A feed's first few records can give no smaller chances than these, and its structure must be checked all
// the same.
inline constexpr double kChanceOnShortHistory = 0.06;
inline constexpr double kChanceToMention = 0.3;
// Margins on the bar.
inline constexpr double kWithinLuck = 3;              // A surprise that says nothing against a hypothesis.
inline constexpr double kSurpriseToBeSure = 1;        // About the step from a warning's evidence to a hold's.
inline constexpr double kSurpriseOfManyTraits = 0.5;  // Where one field has twenty tests of a kind.
inline constexpr double kSurpriseOfHeavyTails =
    4;  // Levels and quantiles leap far more often than a normal law has it.

// History.

inline constexpr size_t kHistoryBatches = 35;   // Five of each weekday.
inline constexpr size_t kBatchesToLearn = 5;    // Fewer give no spread.
inline constexpr size_t kBatchesInWeek = 7;     // Before these, a day off has not been seen.
inline constexpr double kPointsLostToLuck = 4;  // A spread from n points is widened by this over n.
// Rows that repeat a value often come from one event, so a value counts for this many at most.
inline constexpr uint64_t kWitnessesOfValue = 3;
inline constexpr uint64_t kSeveral = 3;              // Two of anything may be one event.
inline constexpr uint64_t kFewValues = 5;            // Fewer say nothing as a group.
inline constexpr uint64_t kValuesForShare = 10;      // Fewer give no share worth the name.
inline constexpr uint64_t kValuesForShape = 20;      // Fewer give no spread, nor a mix.
inline constexpr uint64_t kValuesForHabit = 30;      // What all of these had is expected.
inline constexpr uint64_t kValuesForRule = 100;      // And what all of these had is a rule,
inline constexpr uint64_t kValuesForFirmRule = 300;  // even where the feed has shown that it has exceptions.
inline constexpr uint64_t kValuesToBeAlwaysFilled = 400;  // Before a first empty value is news.
inline constexpr uint64_t kStreamValuesToBeAlwaysFilled = 5000;
inline constexpr double kLeastSpread =
    0.01;  // Of a level or a log. A past that never varied is not so exact a promise.
inline constexpr double kHitsOfUnseen = 0.3;  // A rate of none is taken for this many in all of its trials.
inline constexpr double kLuckOfPastRate =
    1.25;  // On the arcsine scale: 2.5 standard deviations of a past batch's own luck.

// Open changes.

inline constexpr size_t kBatchesOfHabit = 3;       // A warning that ends so soon was a weekend or a storm.
inline constexpr size_t kBatchesOfEmptyHabit = 6;  // A weekly field is empty for six days.
inline constexpr uint64_t kBatchesToAdopt = 14;    // And two weeks: time enough for a person to object.
inline constexpr auto kTimeToAdopt = std::chrono::days(13);
inline constexpr size_t kBatchesInDoubt =
    2;  // At the end of a history, a break that is no older may be a fault.
inline constexpr double kVolumeOfBackfill = 1.5;  // A resend so much larger than a batch covers several.
inline constexpr double kFactorBeyondWorld =
    100;  // The world does not stay so much larger for three batches.

// Shares, where a test needs no more than the plain word.

inline constexpr double kHardlyAny = 0.005;
inline constexpr double kTrace = 0.02;
inline constexpr double kFew = 0.05;
inline constexpr double kSome = 0.1;
inline constexpr double kQuarter = 0.25;
inline constexpr double kMany = 0.3;
inline constexpr double kHalf = 0.5;
inline constexpr double kMost = 0.75;
inline constexpr double kNearlyAll = 0.9;
inline constexpr double kAllButTrace = 1 - kTrace;

// Roles.

inline constexpr double kNewValuesOfCategory = kTrace;  // A set that grows faster has not settled.
inline constexpr size_t kMostNumericCategories = 12;    // More numbers than months are a scale.
inline constexpr double kZerosOfCount = 0.8;            // So many zeros make a rare count, not a category.
inline constexpr double kVarietyOfConstant = 1.02;      // A stray value does not make a field vary.
inline constexpr double kCopiesInKey = kHardlyAny;      // Real keys have a stray copy now and then.
inline constexpr double kSmallestCode = 1000;  // Whole numbers of one shorter width are often counts.

// Knowledge of the feed.

// Enough to see a dependency. A snapshot needs more, since few of its rows are news.
inline constexpr size_t kSampledRows = 512;
inline constexpr size_t kSampledRowsOfSnapshot = 8192;
// Each of a feed's first batches is searched for keys and dependencies, and then one in so many.
inline constexpr uint64_t kBatchesBetweenStudies = 32;
inline constexpr size_t kMostStudiedFields = 32;  // The work grows with the square, or for sums the cube.
inline constexpr size_t kMostDependencies = 128;
inline constexpr size_t kMostEventTypes = 64;
inline constexpr size_t kBatchesToConfirm = 4;  // That a key or a dependency must hold before it is a rule.
inline constexpr size_t kVotesOnArrival = 7;    // The latest batches, of which the most decide.
// Two fields that are unique only by luck have far more combinations than there are rows.
inline constexpr double kCombinationsPerKey = 4;
// A window drops its oldest day and brings a new one, so two of them share this much at least.
inline constexpr double kSharedByWindows = 0.3;
// A dependency's strength is 0 for chance and 1 for always. A weak one only helps to say which field broke.
inline constexpr double kWeakDependency = 0.3;
inline constexpr double kFirmDependency = 0.9;
inline constexpr double kDependencyRecovery = 0.01;  // By batch, so that one bad day is forgotten in time.
inline constexpr size_t kValuesToKnowIdentity = 12;  // Different ones. Small numbers add up by luck.

// A field that names things and has never had a copy is unique by design, and not by luck.
inline constexpr double kEvidenceOfKey = 6;

// Presence.

inline constexpr double kEmptiesOfFilledField =
    0.12;  // With no more than these, a batch without any value is never luck.
inline constexpr double kEmptiesOfDarkField =
    0.6;  // The world makes some first empties; only a producer makes so many.
inline constexpr double kSteadySwing =
    0.04;  // On the arcsine scale. A rate that swings more follows the world.
inline constexpr double kVarianceOfSteadyCount = 0.15;  // Of its mean. By chance it would be as large.
inline constexpr size_t kOptionalKeysOfOmitter = 2;     // One may be an oddity; two are the producer's way.
// Empties that rise together in fields that always did tell of more events, unless the rise is drastic.
inline constexpr double kCorrelationOfPair = 0.6;
inline constexpr double kDrasticRise = 0.4;

// Renames and swaps. Unlikeness runs from 0 for alike to 1 for nothing alike.

inline constexpr double kAlikeValues = 0.04;  // Enough to pair two fields by their values alone,
inline constexpr double kAlikeEnough = 0.4;   // and when no other pair is possible.
inline constexpr double kUnlikeItself = 0.3;  // A field has become another.
inline constexpr double kUnlikeIfBothEmpty =
    0.2;  // These two lie between, so that names or places must decide.
inline constexpr double kUnlikeIfUnknown = 0.35;
inline constexpr double kDriftOfSuspect = 0.2;      // Less is a large batch's ordinary drift.
inline constexpr double kDriftGainedBySwap = 0.08;  // About the luck of two samples.
inline constexpr double kLuckOfDrift = 1.2;         // Kolmogorov's bound at 10%.
inline constexpr double kSlackOfDrift = 1.5;        // Times what nine past batches in ten stayed within.
inline constexpr double kSlackOfLength = 0.2;       // In the log of a mean length of text.
inline constexpr double kSlackOfMovedCount = 0.35;  // An optional field's count is known only so well.
inline constexpr double kLeapOfCounter = 10;  // An id that goes on counting has gained one digit at most.
inline constexpr double kEvidenceOfVanishing =
    6;  // Below a warning's, since a new field that fits bears it out.
// How alike two names are, from 0 to 1.
inline constexpr double kSameLastKey = 0.9;
inline constexpr double kSameWords = 0.8;
inline constexpr double kAkinNames = 0.3;  // One word in two.
inline constexpr size_t kLettersOfAbbreviation = 3;
// What ranks the possible pairs, beside one for each unit of unlikeness. An object comes before the fields in
// it, and an outer one first. Among alike columns, the place outweighs the luck of their values, but not
// their names.
inline constexpr double kWeightOfContainer = 10;
inline constexpr double kWeightOfDepth = 0.01;
inline constexpr double kWeightOfName = 0.6;
inline constexpr double kWeightOfDrift = 0.5;
inline constexpr double kWeightOfFill = 0.3;
inline constexpr double kWeightOfContent = 0.3;
inline constexpr double kWeightOfPlace = 0.15;

// Categories, text and spread.

inline constexpr double kSmallestMixChange = 0.15;   // Less changes no reader's picture.
inline constexpr double kShareOfNewCategory = 0.03;  // Likewise, in a set that had stopped growing.
inline constexpr double kChangeOfUnsettledTrait =
    0.6;                                         // A trait that only some texts have follows their content.
inline constexpr double kChangeOfVariety = 2.5;  // Times as many values, or as few.
inline constexpr double kSwingOfVariety = 1.5;   // A mix that has swung so far can swing as far again.
inline constexpr uint64_t kValuesForQuantiles = 15;  // So that the outer ones are not the extremes.
inline constexpr double kSkewed = 0.62;        // The part of a field's width on the long side of its median.
inline constexpr double kWidthsOfShift = 0.3;  // Of a calm field. About one standard deviation.
inline constexpr double kWideScatter = 0.25;   // With more, a few large values make the sum.
inline constexpr double kFallOfSum = 0.75;  // A lost source of four. A rise must go further, as volume must.
inline constexpr double kRiseOfSum = 1.5;
inline constexpr double kSumBeyondPast = 0.2;  // In the log, beyond the furthest batch so far.
inline constexpr double kCopiesBeyondChance =
    0.12;  // Where rows are equal by luck, their share swings by half of this.
inline constexpr double kChangeOfSize = 1.5;  // Of a record, beyond any batch so far.

// Zeros.

inline constexpr double kZerosOfDryDay = 0.7;  // A field that has had so many, as rainfall has, may have all.
inline constexpr double kBatchesOfGappyField =
    1.0 / 6;  // With empties in fewer, a first zero is more likely a true one.
inline constexpr double kStepsToFallFrom = 10;  // Times the largest step of two weeks.

// Placeholders.

// Before any count, a program's word for nothing is some thousand times likelier after a fault.
inline constexpr double kEvidenceOfArtifact = 8;
inline constexpr double kEvidenceOfWord = 6;  // And "unknown" some hundred times, among names or titles.
inline constexpr size_t kRunsOfSpike = 3;     // Fewer may be one customer's doing.
inline constexpr double kEvidenceOfVanishedEmpties = 6;
inline constexpr double kRiseOfSpike = 10;      // Times its share in all of history,
inline constexpr double kRiseOverAnyBatch = 3;  // and times its share in any one batch.
inline constexpr double kWidthsToBeFar = 2;     // Of the usual numbers, between them and a spike.
inline constexpr size_t kTraitsOfStranger =
    2;  // One trait that is new to a field may come with any new value.

// Lost precision.

// A double prints noise from about here on, and losing that loses nothing.
inline constexpr double kDigitsOfNoise = 8;
// A measure that keeps these still has more than most readers use, so its rounding only warns.
inline constexpr double kDigitsToSpare = 5;
inline constexpr double kLevelMovedByRounding = 0.4;  // Small numbers round up to 1, or vanish as 0.
inline constexpr double kEvidenceOfCutValue = 9;      // That a new category is the start of a known one.
inline constexpr double kSmallestRoundedByFloat = 1 << 25;

// Times.

inline constexpr double kSmallestShiftInHours = 1.5;  // Summer time moves every clock by one.
inline constexpr double kSmallestGainOfShift = 0.1;   // In nats a value. Flatter days cannot show a shift.
// Without the word of the first and last times, a batch must fit so much worse than any other.
inline constexpr double kMisfitsOfShift = 2;
inline constexpr double kSteadyEdgeInHours = 0.75;  // The spread of a batch's first or last time.
inline constexpr double kSpanOfDayInHours = 6;      // A shorter batch is a job's run, which may be moved.
inline constexpr double kSteadyLagInHours = 0.1;    // In a stream, from a record's time to its arrival.
inline constexpr double kDaysOffBySwap = 20;        // Exchanging day and month moves a date by 27 at least.
inline constexpr double kDaysOfSlack = 3;           // A long weekend.

// Powers of ten, and signs.

// In a narrow range one value far outside it is proof. The largest size is so many times the smallest at
// most.
inline constexpr double kNarrowAtFirst = 1.5;
inline constexpr double kNarrow = 4;
inline constexpr uint64_t kValuesToKnowWideRange = 1000;
inline constexpr double kTimesOutsideRange = 20;  // Beyond any tenfold typing error.
inline constexpr double kSlackOfRange = 1.25;     // A range grows a little with each batch.
inline constexpr double kSameLevel = 0.15;
inline constexpr double kLevelOfTenfold =
    0.3;  // The least that a noisy level moves when its values grow tenfold.
inline constexpr double kSurpriseOfTenfold = 20;  // Without digits to tell, growth can pass for it.
inline constexpr double kScatterWithoutHistory = 0.8;
inline constexpr double kStepOfCounter = 20;  // Unique whole numbers no further apart are ids.
inline constexpr auto kUsualPowers = std::to_array({2, 3, 6});  // Cents, thousands, millions.
inline constexpr auto kPowersOfSome =
    std::to_array({2, -2, 3, -3, 4, -4, 6, -6, 9, -9});  // With basis points and nanoseconds.
// Some values in another unit. The model of sizes is rough, so it must give more evidence than the budget
// asks.
inline constexpr double kEvidenceOfSomeUnit = 11;
inline constexpr double kEvidenceOfSureUnit = 35;
inline constexpr double kEvidenceOfEachValue = 1.5;
inline constexpr double kOddsOfHit = 20;            // That one value is in another unit, for it to count.
inline constexpr double kChanceOfNextDecade = 0.3;  // How a field's sizes fall off beyond those seen.
inline constexpr double kRiseOfForeignNumber = 5;
inline constexpr double kShareInNewDecades = 0.4;  // Numbers that were only rounded stay in their decades.
inline constexpr double kShareOfRareNumber = 0.0005;

// Units that are no power of ten.

inline constexpr double kSmallestLevelChange = 0.1;  // Below the smallest factor between units, 1.6, by half.
inline constexpr double kRoundingOfFactor = 3e-6;    // Producers quote factors to six digits.
inline constexpr double kErrorToNameFactor = 0.03;   // The usual factors lie about twice this far apart.

// Volume.

inline constexpr size_t kVolumesKept = 24 * 7 * 4;  // Four weeks of hours, or two years of days.
inline constexpr size_t kPointsOfPhase = 5;         // The latest of the same hour or weekday.
inline constexpr double kLuckOfCount =
    2.2;  // Square roots of a count. A few records more or less are nothing.
// A fall loses data and a rise seldom harms, so a rise must go further. Each is a ratio to the forecast, one
// to the furthest batch so far, and a surprise.
inline constexpr double kFallOfVolume = 0.62;
inline constexpr double kFallBelowLowest = 1.2;
inline constexpr double kSurpriseOfFall = 3;
inline constexpr double kRiseOfVolume = 1.8;
inline constexpr double kRiseOverPeak = 1.4;
inline constexpr double kSurpriseOfRise = 6;
// A count that other days or hours have had is odd only by its own, and holidays make those.
inline constexpr double kSurpriseOfFallInPhase = 8;
inline constexpr size_t kMonthsToExpectPeak = 3;
inline constexpr double kMonthlyPeak = 1.5;  // Times the days around it.
// An honest count lands on a given round number so rarely at most, or a page limit is no likelier.
inline constexpr double kChanceOfRoundCount = 0.002;
inline constexpr double kLostBySnapshot = 0.3;  // Tables that shrink so much at once have been cut short.

// Mix and creep.

// A kind of record that has gained so much of a batch moves other fields with it.
inline constexpr double kRiseOfSwarm = 0.15;
inline constexpr size_t kBatchesOfAnchor = 21;       // Three weeks show whether a field is steady.
inline constexpr size_t kBatchesToKeepAnchor = 120;  // What moves more slowly is the world's trend.
inline constexpr double kSteadyLevel = 0.03;
inline constexpr double kCreepOfLevel = 0.2;
inline constexpr double kCreepOfEmpties = 0.25;

// Streams.

inline constexpr uint64_t kWindowRecords = 500;  // Enough for a batch's statistics.
inline constexpr uint64_t kGlanceRecords =
    25;  // A window in the making is looked at so often, for what small pieces cannot show.
inline constexpr size_t kPeriodsToLearn = 24;  // A day of hours.
// Cumulative sums of rates. A false report takes about e to this many records, and the sum must be able to
// fall soon.
inline constexpr double kSumToReport = 17;
inline constexpr double kLargestSum = 26;
inline constexpr double kShiftSought =
    0.17;  // Found within 200 records. A rate near a half needs this part of itself more.
inline constexpr double kShiftSoughtByRate = 0.2;
// Records that wait for evidence.
inline constexpr double kOddsToSuspect = 200;
inline constexpr double kOddsOfOrdinary = 0.2;
inline constexpr double kEvidenceToWait = 4.6;  // A hundred to one.
inline constexpr double kMostEvidence = 15;     // So that ordinary values soon clear it.
inline constexpr uint64_t kLongestRun = 200;    // In values. By then the other detectors have had enough.
inline constexpr double kRarestSign = 0.125;    // Where more have it, a run of one sign is ordinary.
inline constexpr double kHitsOfRun = 0.85;  // With fewer, a run is mixed and its values are not judged alone.
inline constexpr int kGapsOfPatience = 10;  // Long enough for the next few records to come.
inline constexpr auto kLeastPatience = std::chrono::seconds(30);
inline constexpr auto kMostPatience = std::chrono::minutes(30);

// Lateness.

inline constexpr size_t kArrivalsForCadence = 4;
inline constexpr auto kShortestSilence = std::chrono::minutes(15);  // Nobody wants to be woken for less.
inline constexpr auto kTimeToRememberGap = std::chrono::days(28);   // Four weekends.
inline constexpr auto kShortestDailyGap = std::chrono::hours(20);
inline constexpr auto kTwoWorkingWeeks = std::chrono::days(11);  // From a Monday to the next Friday but one.
inline constexpr auto kLongestSchedule = std::chrono::days(400);
inline constexpr double kHolidaysInSchedule = 1.0 / 12;

}  // namespace weir::detect
