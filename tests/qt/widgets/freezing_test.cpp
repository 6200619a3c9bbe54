#include "model/core/short_selector.h"
#include "model/document/convert.h"
#include "tests/qt/drivers/window_driver.h"
#include "widgets/common/banner.h"
#include "widgets/panels/weights/tensor_table_model.h"

#include <QAbstractItemModelTester>
#include <QtWidgets>

#include <random>

namespace moduscope::test {

/// Presets, single tensors, statistics and the memory estimate.
class FreezingTest : public QObject {
    Q_OBJECT
    std::unique_ptr<WindowDriver> m_ui;

    QStringList trainable() const
    {
        const Network& network = *m_ui->workspace.document.network();
        QStringList names;
        for (const Outline::TensorName& name : network.outline().tensorNames()) {
            if (network.tensor(name.tensor).requiresGrad)
                names << toQt(name.name);
        }
        names.sort();
        return names;
    }

    void clickPreset(const QString& name)
    {
        m_ui->click(name);
        m_ui->wait();
    }

    void clickBoxOf(const QString& tensor)
    {
        auto& table = m_ui->find<QTableView>("tensors");
        m_ui->clickBox(table,
                       table.model()->index(int(m_ui->cells("tensors", 0).indexOf(tensor)),
                                            TensorTableModel::StateColumn));
    }

    QString states() const
    {
        return m_ui->cells("tensors", TensorTableModel::StateColumn).join(' ');
    }

private slots:
    void init()
    {
        m_ui = std::make_unique<WindowDriver>();
        m_ui->open(fixture("pt2.pt2"));
        m_ui->press(Qt::CTRL | Qt::Key_2);
        QAbstractItemModel* tensors = m_ui->find<QTableView>("tensors").model();
        new QAbstractItemModelTester(tensors, tensors);
    }

    void cleanup() { m_ui.reset(); }

    void presetMatchesPythonInOneUndoAndReplays_data()
    {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("preset");
        for (const char* preset : {"allButHead", "onlyNormalisation", "onlyBiases"}) {
            for (const char* file : {"winding.pt2", "winding.safetensors"})
                QTest::addRow("%s %s", preset, file) << file << preset;
        }
        QTest::newRow("allBefore") << "winding.pt2"
                                   << "allBefore";
    }

    void presetMatchesPythonInOneUndoAndReplays()
    {
        QFETCH(QString, file);
        QFETCH(QString, preset);
        const QStringList expected =
            QVariant(expectedByPython(preset).toVariantList()).toStringList();
        Document& document = m_ui->workspace.document;
        m_ui->open(fixture(file));
        m_ui->clickCheckBox("late");
        m_ui->clickRow("slopes");
        const Snapshot before = document.network();
        clickPreset(preset);
        QCOMPARE(trainable(), expected);
        const Recipe recipe = parseRecipe(recipeText(document.recipe()));
        m_ui->press(QKeySequence::Undo);
        QCOMPARE(document.network(), before);

        document.open(fixture("winding.pth"), [&] { document.apply(recipe); });
        m_ui->wait();
        QCOMPARE(trainable(), expected);
    }

    void presetsWriteShortSelectors()
    {
        m_ui->open(fixture("pt2.pt2"));
        m_ui->chooseFromMenu("Presets", "Train only normalisation layers");
        QCOMPARE(m_ui->steps(), "freeze all; unfreeze **.bn");
        m_ui->press(QKeySequence::Undo);
        clickPreset("onlyBiases");
        QCOMPARE(m_ui->steps(), "freeze all; unfreeze param:**.bias");
    }

    void invertSwapsParametersAndStatisticsFollow()
    {
        m_ui->open(fixture("pt2.pt2"));
        m_ui->clickCheckBox("blocks.0");
        clickPreset("invert");
        QCOMPARE(m_ui->ticks({"stem", "blocks.0", "blocks.1", "fc"}), "-x--");
        const Network& network = *m_ui->workspace.document.network();
        QVERIFY(!network.tensor("blocks.0.bn.running_var").held);
        QVERIFY(network.tensor("blocks.1.bn.running_var").held);
    }

    void shortSelectorsReachExactlyWhatIsWanted()
    {
        std::mt19937 random(0);
        for (const char* file : {"pt2.pt2", "tied.pt2", "winding.pth", "odd.pt2"}) {
            const Network network = openFixture(file);
            const auto& names = network.outline().tensorNames();
            for (int round = 0; round < 200; ++round) {
                std::vector<Want> wants(network.tensorCount());
                for (Want& want : wants)
                    want = Want(random() % (round % 2 == 0 ? 3 : 2));
                wants[random() % wants.size()] = Want::Out;
                wants[random() % wants.size()] = Want::In;
                const std::string text = shortSelector(network, wants);
                const Selection selection = Selector(text).select(network);
                for (size_t name = 0; name < names.size(); ++name) {
                    const Want want = wants[names[name].tensor];
                    QVERIFY2(want == Want::Either || selection.tensors[name] == (want == Want::In),
                             text.c_str());
                }
            }
        }
    }

    void tiedHeadIsPointedOut()
    {
        m_ui->open(fixture("tied.pt2"));
        clickPreset("allButHead");
        QCOMPARE(m_ui->ticks({"embed", "body", "head"}), "x-x");
        VERIFY_CONTAINS(m_ui->banner(), "tied to embed.weight");
        m_ui->clickRow("head");
        QCOMPARE(m_ui->cells("tensors", TensorTableModel::TiesColumn),
                 QStringList({"embed.weight", ""}));
        clickPreset("onlyNormalisation");
        VERIFY_CONTAINS(m_ui->banner(), "no normalisation layers");
        QCOMPARE(m_ui->workspace.document.undoStack().count(), 1);
    }

    void freezingBeforeNeedsAnOrder()
    {
        m_ui->open(fixture("winding.safetensors"));
        m_ui->clickRow("slopes");
        const auto& button = m_ui->find<QToolButton>("allBefore");
        QVERIFY(!button.isEnabled());
        VERIFY_CONTAINS(button.toolTip(), "does not record the order");

        m_ui->open(fixture("winding.pth"));
        m_ui->clickRow("slopes");
        clickPreset("allBefore");
        QCOMPARE(m_ui->ticks({"classifier", "late", "slopes", "norm", "early"}), "--xxx");
    }

    void tableTogglesParametersAndStatisticsApart()
    {
        m_ui->open(fixture("pt2.pt2"));
        m_ui->clickRow("blocks.0.bn");
        clickBoxOf("running_var");
        QCOMPARE(states(), "trainable trainable held held held");
        QCOMPARE(m_ui->label("outcome"), "Held the statistics of 1 normalisation layer.");
        QCOMPARE(m_ui->banner(), "");
        QCOMPARE(m_ui->row("blocks.0.bn").data(), "bn (statistics held)");

        m_ui->press(Qt::Key_Space);
        clickBoxOf("weight");
        QCOMPARE(states(), "frozen trainable updating updating updating");
        clickBoxOf("bias");
        QCOMPARE(m_ui->row("blocks.0.bn").data(), "bn (statistics updating)");
        QVERIFY(m_ui->cellOf("blocks.0.bn").portion.drifts());
    }

    void memoryIsWhatAdamTakes()
    {
        const QJsonArray bytes = expectedByPython("memory");
        m_ui->open(fixture("tied.pt2"));
        m_ui->clickCheckBox("body");
        QCOMPARE(m_ui->label("memory"),
                 QString("Gradients %1 bytes + Adam %2 bytes")
                     .arg(bytes[0].toInt())
                     .arg(bytes[1].toInt()));
    }

    void checkListsOffendersThatLeadToTheTree()
    {
        m_ui->open(fixture("pt2.pt2"));
        m_ui->clickCheckBox("blocks.0");
        m_ui->showPanel("Check");
        const auto type = [&](const char* field, const QString& text) {
            WindowDriver::replaceText(m_ui->find<QLineEdit>(field), text);
            m_ui->wait();
        };
        type("checkScope", "blocks,param:fc.bias");
        type("checkPredicate", "frozen");
        QCOMPARE(m_ui->cells("offenders", 0),
                 QStringList({"blocks.1.conv", "blocks.1.bn", "fc.bias"}));
        VERIFY_CONTAINS(m_ui->label("verdict"), "fails for 3 of 10");
        m_ui->clickCell("offenders", 1);
        QVERIFY(m_ui->find<QTreeView>().selectionModel()->isSelected(m_ui->row("blocks.1.bn")));
        m_ui->clickCell("offenders", 2);
        QCOMPARE(m_ui->workspace.selection.current(), "fc");

        m_ui->clickCheckBox("");
        m_ui->clickCheckBox("");
        VERIFY_CONTAINS(m_ui->label("verdict"), "holds for all 10");
        type("checkScope", "blcks");
        QCOMPARE(m_ui->label("verdict"), "");
        VERIFY_CONTAINS(m_ui->find<Banner>("checkProblem").text(), "'blocks'");
    }
};

const bool freezingRegistered = registerSuite<FreezingTest>("freezing");

} // namespace moduscope::test

#include "freezing_test.moc"
