#include "model/document/convert.h"
#include "model/eval/evaluate.h"
#include "model/transforms/transform.h"
#include "tests/qt/random_steps.h"
#include "tests/qt/support.h"

#include <QTest>

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <set>

namespace moduscope::test {
namespace {

constexpr int64_t large = int64_t{1} << 30;
/// Less than the inputs take, but room for some of the late values.
constexpr int64_t tiny = 3000;

/// A run, or why there is none: a random step can leave a model that does not fit the data.
struct Attempt {
    std::optional<Evaluation> run;
    QString error;

    Attempt(const Network& network, const Dataset& data,
            const std::shared_ptr<EvaluationCache>& cache, bool addsToCache = true)
        : error(errorOf([&] {
            run = evaluateWith(network, data,
                               {.batchSize = 8, .cache = cache, .addsToCache = addsToCache});
        }))
    {
    }

    bool usedCache() const { return run && run->usedCache; }
};

/// Empty if they are the same, bit for bit.
QString differenceOfRuns(const Attempt& cached, const Attempt& fresh)
{
    if (!cached.run || !fresh.run)
        return cached.error == fresh.error ? "" : cached.error + " instead of " + fresh.error;
    const auto isSame = [](const Prediction& a, const Prediction& b) {
        return a.sample == b.sample && a.predicted == b.predicted
            && (a.confidence == b.confidence
                || (std::isnan(a.confidence) && std::isnan(b.confidence)));
    };
    const auto& mine = cached.run->predictions;
    const auto& theirs = fresh.run->predictions;
    if (mine.size() != theirs.size())
        return "another number of predictions";
    const auto [got, wanted] = std::ranges::mismatch(mine, theirs, isSame);
    return got == mine.end()
        ? ""
        : toQt(concat("sample ", got->sample, " is ", got->predicted, " at ",
                      realText(got->confidence), " instead of ", wanted->predicted, " at ",
                      realText(wanted->confidence)));
}

Network edited(const Network& network, const Step& step)
{
    return applyStep(network, step).network;
}

} // namespace

/// Whatever was run before, a run with the cache gives what a fresh one gives.
class CacheTest : public QObject {
    Q_OBJECT

    std::set<std::string> m_applied;

private slots:
    void lateEditsAndFreezesStartFromIt_data() { addFormatRows(); }

    void lateEditsAndFreezesStartFromIt()
    {
        QFETCH(QString, file);
        const Network original = openFixture(file);
        const auto data = openDataset(toPath(fixture("data.npz")), original);
        const auto cache = std::make_shared<EvaluationCache>(large);
        const Attempt first(original, *data, cache);
        QCOMPARE(first.error, "");
        QVERIFY(first.run->wasOptimised && !first.usedCache() && cache->bytes() > 0);

        const Attempt frozen(edited(original, {"freeze", "!fc"}), *data, cache);
        QVERIFY(frozen.usedCache());
        QCOMPARE(differenceOfRuns(frozen, first), "");

        const int64_t bytes = cache->bytes();
        const Network late = edited(original, {"scale", "fc", false, {{"factor", -2.0}}});
        for (const bool adds : {false, true}) {
            const Attempt cached(late, *data, cache, adds);
            QVERIFY(cached.usedCache());
            QCOMPARE(differenceOfRuns(cached, Attempt(late, *data, nullptr)), "");
            QVERIFY(!differenceOfRuns(cached, first).isEmpty());
            QVERIFY(adds || cache->bytes() == bytes);
        }
    }

    /// If it fell back, it would differ from a run whose check the cache had spared it.
    void aPartlyCastModelKeepsThePlan()
    {
        const Network network =
            edited(openFixture("pt2.pt2"), {"cast", "!fc", false, {{"precision", "16"}}});
        const auto data = openDataset(toPath(fixture("data.npz")), network);
        QVERIFY(Attempt(network, *data, nullptr).run.value().wasOptimised);
    }

    void randomEditsAndUndosAreNeverStale_data()
    {
        QTest::addColumn<QString>("file");
        QTest::addColumn<qint64>("budget");
        QTest::addColumn<unsigned>("seed");
        unsigned seed = 0;
        for (const char* file : {"pt2.pt2", "scripted.pt", "traced.pt"}) {
            for (const qint64 budget : {large, tiny, int64_t{0}}) {
                for (unsigned run = 0; run < seedCount(1); ++run, ++seed)
                    QTest::addRow("%s %lld %u", file, budget, seed)
                        << QString(file) << budget << seed;
            }
        }
    }

    void randomEditsAndUndosAreNeverStale()
    {
        QFETCH(QString, file);
        QFETCH(qint64, budget);
        QFETCH(unsigned, seed);
        // Undoing frees the step's tensors, so later ones may get their addresses.
        std::vector<Network> history = {openFixture(file)};
        const auto data = openDataset(toPath(fixture("data.npz")), history.back());
        const auto cache = std::make_shared<EvaluationCache>(budget);
        std::mt19937 random(seed);
        RandomSteps steps(seed);
        QString story;
        int reuses = 0;
        bool runs = true;
        const auto check = [&] {
            // One run in five is a trial, as those of a sweep are.
            const Attempt cached(history.back(), *data, cache, random() % 5 != 0);
            runs = cached.run.has_value();
            reuses += cached.usedCache() ? 1 : 0;
            return cache->bytes() > budget
                ? QString("%1 bytes are kept").arg(cache->bytes())
                : differenceOfRuns(cached, Attempt(history.back(), *data, nullptr));
        };
        QCOMPARE(check(), "");

        std::vector<Transform> transforms = allTransforms();
        std::ranges::shuffle(transforms, random);
        for (const Transform& transform : transforms) {
            const size_t before = history.size();
            for (int attempt = 0; attempt < 4 && history.size() == before; ++attempt) {
                const Step step = steps.next(history.back(), transform);
                if (errorOf([&] { history.push_back(edited(history.back(), step)); }).isEmpty())
                    story += "; " + toQt(describe(step));
            }
            if (history.size() == before)
                continue;
            QString fault = check();
            QVERIFY2(fault.isEmpty(), qPrintable(fault + story.right(400)));
            if (runs)
                m_applied.insert(transform.name);
            while (history.size() > 1 && (!runs || random() % 3 == 0)) {
                history.pop_back();
                story += "; undo";
                fault = check();
                QVERIFY2(fault.isEmpty(), qPrintable(fault + story.right(400)));
            }
        }
        QCOMPARE(reuses > 0, budget > 0);
    }

    void everyTransformHasTakenPart()
    {
        for (const Transform& transform : allTransforms())
            QVERIFY2(m_applied.contains(transform.name), transform.name.c_str());
    }
};

const bool cacheRegistered = registerSuite<CacheTest>("cache");

} // namespace moduscope::test

#include "cache_test.moc"
