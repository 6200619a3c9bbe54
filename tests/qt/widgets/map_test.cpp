#include "tests/qt/drivers/window_driver.h"
#include "widgets/panels/map/parameter_map.h"
#include "widgets/panels/modules/module_tree_view.h"

#include <QtWidgets>

namespace moduscope::test {

class MapTest : public QObject {
    Q_OBJECT
    std::unique_ptr<WindowDriver> m_ui;

    ParameterMap& map() const { return m_ui->reach<ParameterMap>(); }
    QString place() const
    {
        return QTextDocumentFragment::fromHtml(m_ui->label("breadcrumb")).toPlainText();
    }

    void click(const QString& name, Qt::KeyboardModifiers modifiers = {})
    {
        QTest::mouseClick(&map(), Qt::LeftButton, modifiers, m_ui->centreOf(name));
        m_ui->wait();
    }

    void doubleClick(const QString& name) { m_ui->doubleClick(map(), m_ui->centreOf(name)); }

    QString toolTipOf(const QString& name)
    {
        const QPoint at = m_ui->centreOf(name);
        QHelpEvent hover(QEvent::ToolTip, at, map().mapToGlobal(at));
        QApplication::sendEvent(&map(), &hover);
        return QToolTip::text();
    }

    /// How many colours the top of a cell has, above its label.
    qsizetype coloursOf(const QString& name)
    {
        const QRect cell = m_ui->cellOf(name).rect.toRect();
        const QImage image = map().grab().toImage();
        QSet<QRgb> colours;
        for (int x = cell.left() + 4; x < cell.left() + 20; ++x)
            colours << image.pixel(x, cell.top() + 3);
        return colours.size();
    }

private slots:
    void init()
    {
        m_ui = std::make_unique<WindowDriver>();
        m_ui->open(fixture("pt2.pt2"));
        m_ui->press(Qt::CTRL | Qt::Key_2);
    }

    void cleanup() { m_ui.reset(); }

    void areaFollowsTheParameterCount()
    {
        const auto width = [&](const char* name) { return m_ui->cellOf(name).rect.width(); };
        QCOMPARE(width("blocks.0"), width("blocks") / 2);
        QCOMPARE(width("blocks.0.conv.weight"), width("blocks.0") * 144 / 156);
        QVERIFY(std::abs(width("stem") / map().width() - 112.0 / 449) < 0.01);
    }

    void tiedTensorHasOneCellAndNamesItsAlias()
    {
        m_ui->open(fixture("tied.pt2"));
        QCOMPARE(m_ui->cellOf("").portion.parameters, 28 + 20 + 7);
        QCOMPARE(m_ui->cellOf("head").portion.parameters, 7);
        VERIFY_CONTAINS(toolTipOf("embed.weight"), "embed.weight is tied to head.weight");
        VERIFY_CONTAINS(m_ui->row("head").data(Qt::ToolTipRole).toString(), "tied to embed.weight");
    }

    void selectionIsSharedWithTheTree()
    {
        click("blocks.1.conv");
        click("stem", Qt::ControlModifier);
        QCOMPARE(m_ui->tree().selectionModel()->selectedRows().size(), 2);
        QVERIFY(m_ui->tree().selectionModel()->isSelected(m_ui->row("blocks.1.conv")));
        QCOMPARE(m_ui->workspace.selection.current(), "stem");

        m_ui->clickRow("fc");
        QVERIFY(map().selection() == std::vector{m_ui->cellOf("fc").part});
        m_ui->clickRow("blocks.0.act");
        QVERIFY(map().selection() == std::vector{m_ui->cellOf("blocks.0").part});

        click("fc.bias");
        QVERIFY(map().selection() == std::vector{m_ui->cellOf("fc.bias").part});
        QCOMPARE(m_ui->workspace.tensors.current(), "fc.bias");
    }

    void doubleClickTogglesModulesAndSingleParameters()
    {
        QCOMPARE(coloursOf("blocks.0.conv"), 1);
        doubleClick("blocks.0");
        QCOMPARE(m_ui->ticks({"blocks.0", "blocks.1"}), "-x");
        QCOMPARE(coloursOf("blocks.0.conv"), 2); // hatched, not only recoloured
        VERIFY_CONTAINS(toolTipOf("blocks"), "312 parameters (69.5% of the model), 156 trainable");
        VERIFY_CONTAINS(toolTipOf("blocks.0"), "statistics: held");

        doubleClick("stem.weight");
        QCOMPARE(m_ui->steps(), "freeze blocks.0; freeze param:stem.weight");
        QCOMPARE(m_ui->ticks({"stem"}), "~");
        doubleClick("");
        QCOMPARE(m_ui->ticks({""}), "x");
    }

    void draggingAcrossNeighboursFreezesThem()
    {
        const auto drag = [this](const QString& from, const QString& to, bool cancels = false) {
            QTest::mousePress(&map(), Qt::LeftButton, {}, m_ui->centreOf(from));
            QTest::mouseMove(&map(), m_ui->centreOf(to));
            if (cancels)
                QTest::keyClick(&map(), Qt::Key_Escape);
            QTest::mouseRelease(&map(), Qt::LeftButton, {}, m_ui->centreOf(to));
            m_ui->wait();
        };
        drag("stem", "fc", /*cancels=*/true);
        QCOMPARE(m_ui->steps(), "");
        drag("blocks.1.conv", "blocks.0.conv");
        QCOMPARE(m_ui->steps(), "freeze blocks.0.conv,blocks.0.bn,blocks.1.conv");
        m_ui->press(QKeySequence::Undo);

        drag("stem", "blocks");
        QCOMPARE(m_ui->ticks({"stem", "blocks", "fc"}), "--x");
        drag("blocks.0", "blocks.1"); // which are all frozen
        QCOMPARE(m_ui->ticks({"stem", "blocks", "fc"}), "-xx");
    }

    void allBlocksOfALanguageModelAreLabelled()
    {
        m_ui->window.resize(1366, 768);
        m_ui->open(fixture("blocks32.safetensors"));
        const QImage image = map().grab().toImage();
        for (int block = 0; block < 32; ++block) {
            const Icicle::Cell& cell = m_ui->cellOf(QString("model.layers.%1").arg(block));
            QCOMPARE(cell.portion.state(), Portion::State::NotRecorded);
            // Ink around the middle, and nothing but the fill above it.
            QSet<QRgb> above;
            bool hasInk = false;
            const QRect area = cell.rect.toRect().adjusted(2, 0, -3, 0);
            for (int x = area.left(); x <= area.right(); ++x) {
                above << image.pixel(x, area.top() + 2);
                for (int y = area.center().y() - 4; y < area.center().y() + 4; ++y)
                    hasInk = hasInk || qGray(image.pixel(x, y)) < 110;
            }
            QVERIFY2(hasInk && above.size() == 1, qPrintable(QString::number(block)));
        }
    }

    void zoomsByButtonWheelAndBreadcrumb()
    {
        click("blocks.1");
        m_ui->click("zoomIn");
        QCOMPARE(place(), "Parameters of pt2 › blocks › 1");
        QCOMPARE(m_ui->cellOf("blocks.1").rect.width(), map().width());
        m_ui->click("zoomOut");
        const QPointF at = m_ui->centreOf("blocks.0.conv");
        QWheelEvent wheel(at, map().mapToGlobal(at), {}, {0, 120}, {}, {}, Qt::NoScrollPhase,
                          false);
        QApplication::sendEvent(&map(), &wheel);
        QCOMPARE(place(), "Parameters of pt2 › blocks › 0");
        m_ui->clickCheckBox("stem");
        QCOMPARE(place(), "Parameters of pt2 › blocks › 0");

        auto& breadcrumb = m_ui->find<QLabel>("breadcrumb");
        const int x = breadcrumb.fontMetrics().horizontalAdvance("Parameters of pt2 › blo");
        QTest::mouseClick(&breadcrumb, Qt::LeftButton, {}, {x, breadcrumb.height() / 2});
        QCOMPARE(place(), "Parameters of pt2 › blocks");
        m_ui->clickRow("fc");
        QCOMPARE(place(), "Parameters of pt2");
    }

    void keysReachEverything()
    {
        click("stem");
        for (const Qt::Key key : {Qt::Key_Right, Qt::Key_Down, Qt::Key_Right, Qt::Key_Return})
            m_ui->press(key);
        QCOMPARE(place(), "Parameters of pt2 › blocks › 1");
        for (const Qt::Key key : {Qt::Key_Down, Qt::Key_Down, Qt::Key_Right, Qt::Key_Space})
            m_ui->press(key);
        QCOMPARE(m_ui->steps(), "freeze param:blocks.1.conv.bias");
        m_ui->press(Qt::Key_Backspace);
        QCOMPARE(place(), "Parameters of pt2 › blocks");
        m_ui->press(Qt::Key_Home);
        QCOMPARE(place(), "Parameters of pt2");
    }

    void unrecordedFlagsLookDifferent()
    {
        m_ui->open(fixture("training.ckpt"));
        VERIFY_CONTAINS(toolTipOf("stem"), "not recorded");
        doubleClick("stem");
        QCOMPARE(m_ui->cellOf("stem").portion.state(), Portion::State::Frozen);
        QCOMPARE(m_ui->cellOf("fc").portion.state(), Portion::State::NotRecorded);
    }

    void namesStayText()
    {
        m_ui->open(fixture("odd.pt2"));
        VERIFY_CONTAINS(toolTipOf("0.<b>a, b"), "&lt;b&gt;a, b");
        click("0.<b>a, b");
        m_ui->press(Qt::Key_Plus);
        QCOMPARE(place(), "Parameters of odd › 0 › <b>a, b");
        doubleClick("0.<b>a, b.bias");
        QCOMPARE(m_ui->label("outcome"), "Froze 4 parameters.");
    }

    void cellsAreNoMoreThanThePixelsAllow()
    {
        m_ui->open(fixture("experts.safetensors"));
        QVERIFY(m_ui->workspace.document.network()->outline().nodes().size() > 5000);
        QVERIFY(std::ssize(map().icicle().cells()) < map().width() / 2);
        double lastRow = 0;
        for (const Icicle::Cell& cell : map().icicle().cells())
            lastRow += cell.members > 1 ? cell.rect.width() : 0;
        QVERIFY(lastRow > 0.95 * map().width());
    }
};

const bool mapRegistered = registerSuite<MapTest>("map");

} // namespace moduscope::test

#include "map_test.moc"
