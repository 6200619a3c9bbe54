#include "model/document/convert.h"
#include "model/transforms/transform.h"
#include "tests/qt/support.h"

namespace moduscope::test {

class SelectorsTest : public QObject {
    Q_OBJECT
private slots:
    void globs_data()
    {
        QTest::addColumn<QString>("pattern");
        QTest::addColumn<QStringList>("matching");
        QTest::addColumn<QStringList>("others");
        QTest::newRow("star") << "layer*.conv?" << QStringList{"layer.conv1", "layer12.conv2"}
                              << QStringList{"layer1.0.conv1", "layer1.conv", "layer1.conv12"};
        QTest::newRow("leading") << "**.bn1" << QStringList{"bn1", "a.b.bn1"}
                                 << QStringList{"abn1", "a.bn1.b"};
        QTest::newRow("inner") << "a.**.b" << QStringList{"a.b", "a.x.y.b"}
                               << QStringList{"a.xb", "ab"};
        QTest::newRow("trailing") << "a.**" << QStringList{"a.b", "a.b.c"}
                                  << QStringList{"a", "ab"};
        QTest::newRow("escaped") << "a\\*?" << QStringList{"a*b"} << QStringList{"axb", "a*."};
        QTest::newRow("no backtracking")
            << QString("**a").repeated(40) + 'b' << QStringList{} << QStringList{QString(200, 'a')};
    }

    void globs()
    {
        QFETCH(QString, pattern);
        QFETCH(QStringList, matching);
        QFETCH(QStringList, others);
        for (const QString& name : matching + others)
            QCOMPARE(Glob(pattern.toStdString()).matches(name.toStdString()),
                     matching.contains(name));
    }

    void namesAndCovers_data()
    {
        QTest::addColumn<QString>("named");
        QTest::addColumn<QString>("weights");
        const auto row = [](const char* selector, const char* named, const char* weights) {
            QTest::newRow(selector) << named << weights;
        };
        row("blocks.0", "blocks.0", "blocks.0.conv blocks.0.bn");
        row(".", "", "stem blocks.0.conv blocks.0.bn blocks.1.conv blocks.1.bn fc");
        row(" fc , stem ", "stem fc", "stem fc");
        row("type:Block !blocks.0", "blocks.1", "blocks.1.conv blocks.1.bn");
        row("blocks type:Conv2d", "blocks.0.conv blocks.1.conv", "blocks.0.conv blocks.1.conv");
        row("type:Conv2d !blocks", "stem", "stem");
        row("blocks.1 **.bn", "blocks.1.bn", "blocks.1.bn");
        row("type:Block op:sub", "blocks.0.wrap_fn_sub_0 blocks.1.wrap_fn_sub_2", "");
        row("!blocks !op:* !drop", " stem fc", "stem fc");
        row("frozen", "stem", "stem");
        row("trainable !blocks", "fc", "fc");
        row("dtype:float32 blocks.1", "blocks.1.conv blocks.1.bn", "blocks.1.conv blocks.1.bn");
        row("param:*.weight", "", "stem fc");
    }

    void namesAndCovers()
    {
        QFETCH(QString, named);
        QFETCH(QString, weights);
        const Network network = applyStep(openFixture("pt2.pt2"), {"freeze", "stem"}).network;
        const Selection selection = Selector(QTest::currentDataTag()).select(network);
        const Outline& outline = network.outline();
        Strings paths;
        for (size_t node = 0; node < outline.nodes().size(); ++node) {
            if (selection.named[node])
                paths.push_back(outline.nodes()[node].path);
        }
        QCOMPARE(toQt(join(paths, " ")), named);
        paths.clear();
        for (size_t i = 0; i < outline.tensorNames().size(); ++i) {
            if (const std::string& name = outline.tensorNames()[i].name;
                selection.tensors[i] && name.ends_with("weight"))
                paths.emplace_back(parentPath(name));
        }
        QCOMPARE(toQt(join(paths, " ")), weights);
    }

    void partlyFrozenModuleIsNeitherState()
    {
        const Network network =
            applyStep(openFixture("pt2.pt2"), {"freeze", "param:fc.bias"}).network;
        for (const char* text : {"fc frozen", "fc trainable"})
            VERIFY_CONTAINS(errorOf([&] { Selector(text).select(network); }), "matches nothing");
    }

    void mistakesAreExplained()
    {
        const Network network = openFixture("pt2.pt2");
        const auto errorFor = [&](const char* text) {
            return errorOf([&] { Selector(text).select(network); });
        };
        VERIFY_CONTAINS(errorFor("type:conv2d"), "'type:Conv2d'");
        VERIFY_CONTAINS(errorFor("conv"), "'**.conv'");
        VERIFY_CONTAINS(errorFor("qqqqqq"), "stem, blocks");
        VERIFY_CONTAINS(errorFor("! fc"), "'!fc'");
        VERIFY_CONTAINS(errorFor(" , "), "empty");
        VERIFY_CONTAINS(errorFor("!fcc"), "Did you mean 'fc'?");
        VERIFY_CONTAINS(errorFor("stem, fcc"), "Did you mean 'fc'?");
    }

    void escapingNamesAnyPath()
    {
        const Network network = openFixture("odd.pt2");
        const auto& nodes = network.outline().nodes();
        for (size_t node = 0; node < nodes.size(); ++node) {
            std::vector<bool> alone(nodes.size());
            alone[node] = true;
            QVERIFY2(Selector(Selector::escape(nodes[node].path)).select(network).named == alone,
                     nodes[node].path.c_str());
        }
    }
};

const bool selectorsRegistered = registerSuite<SelectorsTest>("selectors");

} // namespace moduscope::test

#include "selectors_test.moc"
