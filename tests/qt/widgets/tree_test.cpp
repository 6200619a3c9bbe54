#include "tests/qt/drivers/window_driver.h"
#include "widgets/panels/modules/module_tree_model.h"
#include "widgets/panels/modules/module_tree_view.h"

#include <QAbstractItemModelTester>
#include <QSignalSpy>
#include <QtWidgets>

namespace moduscope::test {

class TreeTest : public QObject {
    Q_OBJECT
    std::unique_ptr<WindowDriver> m_ui;

    /// The rows on screen.
    QString visibleRows() const
    {
        QStringList paths;
        for (QModelIndex row = m_ui->tree().indexBelow(m_ui->row({})); row.isValid();
             row = m_ui->tree().indexBelow(row))
            paths.append(row.data(ModuleTreeModel::KeyRole).toString());
        return paths.join(' ');
    }

    void filter(const QString& text)
    {
        m_ui->press(QKeySequence::Find);
        WindowDriver::replaceText(*QApplication::focusWidget(), text);
    }

private slots:
    void init()
    {
        m_ui = std::make_unique<WindowDriver>();
        m_ui->open(fixture("tied.pt2"));
        QSet<QAbstractItemModel*> models = {m_ui->tree().model()};
        models << static_cast<QAbstractProxyModel*>(m_ui->tree().model())->sourceModel();
        for (const QTableView* table : m_ui->window.findChildren<QTableView*>())
            models << table->model();
        for (QAbstractItemModel* model : models)
            new QAbstractItemModelTester(model, model);
        m_ui->open(fixture("pt2.pt2"));
    }

    void cleanup() { m_ui.reset(); }

    void shapesAreInViewOnASmallScreen()
    {
        m_ui->window.resize(1366, 768);
        m_ui->open(fixture("named.pt2"));
        const QTreeView& tree = m_ui->tree();
        const int column = ModuleTreeModel::ShapeColumn;
        QVERIFY(m_ui->row("stem").siblingAtColumn(column).data().toString().startsWith('['));
        QTRY_VERIFY(tree.columnViewportPosition(column) + tree.columnWidth(column)
                    <= tree.viewport()->width());
    }

    void columnsDescribeTheNode()
    {
        const auto cells = [&](const QString& path) {
            QStringList texts;
            for (int column = 0; column <= ModuleTreeModel::ShapeColumn; ++column)
                texts << m_ui->row(path).siblingAtColumn(column).data().toString();
            return texts.join('|');
        };
        QCOMPARE(cells("stem"), "stem|Conv2d|112|float32|[2, 4, 6, 6]");
        QCOMPARE(cells("wrap_fn_mean_4"), "ƒ wrap_fn_mean_4|mean|||[2, 4]");
        QCOMPARE(m_ui->label("totals"), "449 parameters, 449 trainable (100%)");
    }

    void functionalCallsAreGroupedAfterTheChildren()
    {
        m_ui->clickRow("blocks.0.conv");
        VERIFY_CONTAINS(visibleRows(), "blocks.0.act .blocks.0 blocks.1");
        QCOMPARE(m_ui->row(".blocks.0").data(), "ƒ functional calls");
        QCOMPARE(m_ui->row(".blocks.0").siblingAtColumn(ModuleTreeModel::TypeColumn).data(),
                 "sub, relu");
        m_ui->clickRow(".blocks.0");
        VERIFY_CONTAINS(visibleRows(),
                        ".blocks.0 blocks.0.wrap_fn_sub_0 blocks.0.wrap_fn_relu_1 blocks.1");
        QCOMPARE(m_ui->workspace.selection.paths(), QStringList{"blocks.0.conv"});
        m_ui->clickRow("blocks.0.wrap_fn_relu_1");
        QCOMPARE(m_ui->workspace.selection.selector(), "blocks.0.wrap_fn_relu_1");

        filter("op:relu !blocks.0");
        QCOMPARE(visibleRows(), "blocks blocks.1 .blocks.1 blocks.1.wrap_fn_relu_3");
    }

    void boxesHaveThreeStates()
    {
        const QStringList paths = {"", "blocks", "blocks.0", "blocks.0.bn", "blocks.1", "drop"};
        const QSignalSpy resets(m_ui->tree().model(), &QAbstractItemModel::modelReset);
        m_ui->clickCheckBox("blocks.0");
        QCOMPARE(m_ui->ticks(paths), "~~--x ");
        QCOMPARE(m_ui->label("totals"), "449 parameters, 293 trainable (65.3%)");
        m_ui->clickCheckBox("blocks");
        QCOMPARE(m_ui->ticks(paths), "xxxxx ");
        QCOMPARE(resets.size(), 0);
    }

    void oneTickCoversTheSelectionInOneStep()
    {
        const QStringList paths = {"stem", "blocks", "fc"};
        m_ui->clickRow("stem");
        m_ui->clickRow("fc", Qt::ControlModifier);
        m_ui->clickCheckBox("stem");
        QCOMPARE(m_ui->ticks(paths), "-x-");
        m_ui->clickCheckBox("blocks");
        m_ui->press(Qt::Key_Space);
        QCOMPARE(m_ui->ticks(paths), "x-x");
        m_ui->press(QKeySequence::Undo);
        QCOMPARE(m_ui->ticks(paths), "---");
    }

    void filterTakesSelectors()
    {
        filter("type:Conv2d !blocks.0");
        QCOMPARE(visibleRows(), "stem blocks blocks.1 blocks.1.conv");
        QCOMPARE(m_ui->label("filterNote"), "2 matches");
        m_ui->press(Qt::Key_Return);
        m_ui->press(Qt::Key_Space);
        QCOMPARE(m_ui->workspace.document.undoStack().undoText(), "freeze type:Conv2d !blocks.0");

        filter("frozen");
        QCOMPARE(visibleRows(), "stem blocks blocks.1 blocks.1.conv");
        m_ui->clickRow("stem");
        m_ui->clickCheckBox("stem");
        QCOMPARE(visibleRows(), "blocks blocks.1 blocks.1.conv");
        QVERIFY(!m_ui->tree().selectionModel()->hasSelection());
    }

    void editsUnderAFilterSpareWhatIsHiddenOrDeselected()
    {
        const QStringList paths = {"stem", "blocks.0.conv", "blocks.0.bn", "blocks.1.conv", "fc"};
        filter("type:BatchNorm2d");
        m_ui->press(Qt::Key_Return);
        m_ui->press(QKeySequence::SelectAll);
        m_ui->press(Qt::Key_Space);
        filter("");
        QCOMPARE(m_ui->ticks(paths), "xx-xx");

        filter("!fc");
        m_ui->press(Qt::Key_Return);
        m_ui->press(QKeySequence::SelectAll);
        m_ui->clickRow("blocks.1.conv", Qt::ControlModifier);
        m_ui->clickCheckBox("stem");
        filter("");
        QCOMPARE(m_ui->ticks(paths), "---xx");
    }

    void clearingTheFilterRestoresWhatWasOpen()
    {
        m_ui->clickRow("blocks.0");
        m_ui->press(Qt::Key_Left);
        const QString before = visibleRows();
        filter("type:Conv2d");
        VERIFY_CONTAINS(visibleRows(), "blocks.0.conv");
        filter("");
        QCOMPARE(visibleRows(), before);
    }

    void filterSearchesForWordsAndExplainsMisses()
    {
        filter("Drop");
        QCOMPARE(visibleRows(), "drop");
        filter("param:fc.bias");
        QCOMPARE(visibleRows(), "fc");
        filter("stme");
        VERIFY_CONTAINS(m_ui->label("filterNote"), "'stem'");
        filter("");
        VERIFY_CONTAINS(visibleRows(), "blocks.1.act");
    }

    void tiedNamesFreezeTogetherAndSaySo()
    {
        m_ui->open(fixture("tied.pt2"));
        m_ui->clickCheckBox("embed");
        QCOMPARE(m_ui->ticks({"embed", "body", "head"}), "-x~");
        VERIFY_CONTAINS(m_ui->banner(), "head.weight");
    }

    void namesStayText()
    {
        m_ui->open(fixture("odd.pt2"));
        VERIFY_CONTAINS(m_ui->row("0.<b>a, b").data(Qt::ToolTipRole).toString(), "&lt;b&gt;a, b");
        m_ui->clickCheckBox("0.<b>a, b");
        QCOMPARE(m_ui->ticks({""}), "-");
    }

    void placeIsKeptWhenAStepRemovesNodes()
    {
        m_ui->open(fixture("odd.pt2"));
        m_ui->clickRow("1");
        const QString before = visibleRows();
        m_ui->chooseFromMenu("Transform", "Replace activation");
        m_ui->clickInDialog("Apply");
        QCOMPARE(visibleRows(), before.left(before.indexOf(" 1.wrap_fn")));
        QVERIFY(m_ui->tree().selectionModel()->isSelected(m_ui->row("1")));
        QCOMPARE(m_ui->row("1").siblingAtColumn(ModuleTreeModel::TypeColumn).data(), "GELU");
    }
};

const bool treeRegistered = registerSuite<TreeTest>("tree");

} // namespace moduscope::test

#include "tree_test.moc"
