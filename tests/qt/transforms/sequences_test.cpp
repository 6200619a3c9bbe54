#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "model/formats/arrays/tensor_file.h"
#include "model/formats/export.h"
#include "model/runtime/runner.h"
#include "model/transforms/transform.h"
#include "tests/qt/random_steps.h"
#include "tests/qt/support.h"

#include <QTemporaryDir>
#include <QTest>

#include <set>

namespace moduscope::test {
namespace {

/// Empty if they are the same, bit for bit.
QString differenceOf(const Network& left, const Network& right, const NamedTensors& inputs)
{
    const auto described = [](const Outline::Node& node) {
        return concat(node.path, ' ', node.module->type());
    };
    if (!std::ranges::equal(left.outline().nodes(), right.outline().nodes(), {}, described,
                            described))
        return "the trees";
    if (left.outline().tensorNames().size() != right.outline().tensorNames().size())
        return "the number of tensors";
    for (const Outline::TensorName& name : left.outline().tensorNames()) {
        const TensorEntry& mine = left.tensor(name.tensor);
        const TensorEntry& theirs = right.tensor(name.name);
        if (!mine.value.identicalTo(theirs.value) || stateName(mine) != stateName(theirs)
            || left.outline().aliasesOf(name.name) != right.outline().aliasesOf(name.name))
            return toQt(name.name);
    }
    const auto output = [&](const Network& network) {
        return seededOutputs(network, inputs, {}).at(0).value;
    };
    return !left.hasProgram() || output(left).identicalTo(output(right)) ? "" : "the outputs";
}

} // namespace

/// Random sequences of all steps.
class SequencesTest : public QObject {
    Q_OBJECT

    std::set<std::string> m_applied;

private slots:
    void undoRestoresAndRecipesReplay_data()
    {
        QTest::addColumn<QString>("file");
        QTest::addColumn<unsigned>("seed");
        const unsigned seeds = seedCount(8);
        unsigned seed = 0;
        for (const char* file :
             {"pt2.pt2", "scripted.pt", "traced.pt", "tied.pt2", "tied.pt", "training.ckpt"}) {
            for (unsigned run = 0; run < seeds; ++run, ++seed)
                QTest::addRow("%s %u", file, seed) << QString(file) << seed;
        }
    }

    void undoRestoresAndRecipesReplay()
    {
        QFETCH(QString, file);
        QFETCH(unsigned, seed);
        const NamedTensors inputs = {
            {"x",
             openTensorFile(toPath(fixture(file.startsWith("tied") ? "ids.npy" : "batch.npy")))
                 .tensors.at(0)
                 .readAll()}};
        Workspace workspace;
        Document& document = workspace.document;
        document.open(fixture(file));
        QVERIFY(settle(workspace));

        RandomSteps steps(seed);
        for (int attempt = 0; attempt < 24; ++attempt) {
            const Snapshot before = document.network();
            const Step step = steps.next(*before);
            const size_t count = document.recipe().size();
            document.apply({step});
            QVERIFY(settle(workspace));
            if (document.recipe().size() == count)
                QCOMPARE(document.network(), before);
            else
                m_applied.insert(step.op);
        }
        const Snapshot edited = document.network();
        const QTemporaryDir folder;
        const std::filesystem::path recipe = toPath(folder.filePath("recipe.json"));
        saveRecipe(document.recipe(), recipe);
        const QByteArray listing = QByteArray::fromStdString(recipeText(document.recipe()));

        Network replayed = openFixture(file);
        for (const Step& step : loadRecipe(recipe))
            replayed = applyStep(replayed, step).network;
        QString difference;
        const QString failure = errorOf([&] {
            difference = differenceOf(replayed, *edited, inputs);
            // An export reopens what it wrote, and compares tensors and outputs.
            exportModel(*edited,
                        concat(recipe.string(), exportExtension(exportFormats(*edited).front())),
                        inputs);
        });
        QVERIFY2(failure.isEmpty() && difference.isEmpty(),
                 qPrintable(failure + difference + listing.simplified()));

        while (document.undoStack().canUndo())
            document.undoStack().undo();
        QCOMPARE(differenceOf(*document.network(), openFixture(file), inputs), "");
    }

    void everyTransformHasTakenPart()
    {
        for (const Transform& transform : allTransforms())
            QVERIFY2(m_applied.contains(transform.name), transform.name.c_str());
    }
};

const bool sequencesRegistered = registerSuite<SequencesTest>("sequences");

} // namespace moduscope::test

#include "sequences_test.moc"
