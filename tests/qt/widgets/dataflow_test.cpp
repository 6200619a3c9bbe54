#include "tests/qt/drivers/window_driver.h"
#include "widgets/common/banner.h"
#include "widgets/common/theme.h"
#include "widgets/panels/dataflow/flow_items.h"
#include "widgets/panels/dataflow/flow_view.h"

#include <QComboBox>
#include <QtWidgets>

namespace moduscope::test {

class DataflowTest : public QObject {
    Q_OBJECT
    std::unique_ptr<WindowDriver> m_ui;

    FlowView& view() const { return m_ui->find<FlowView>(); }
    const FlowGraph& graph() const { return view().drawing()->graph(); }
    QString focus() const { return m_ui->workspace.selection.current(); }
    QString place() const
    {
        return QTextDocumentFragment::fromHtml(m_ui->label("flowBreadcrumb")).toPlainText();
    }

    /// "fc", "relu" for a wrapper, "cell@1" for a second call, "in" or "out".
    QString nameOf(size_t index) const
    {
        const FlowGraph::Node& node = graph().nodes[index];
        if (node.kind != FlowGraph::Node::Kind::Call)
            return node.kind == FlowGraph::Node::Kind::Input ? "in" : "out";
        static const QRegularExpression decoration("wrap_fn_|_\\d+$| ▸");
        return QString(view().drawing()->captions[index].title).remove(decoration)
            + (node.call > 0 ? '@' + QString::number(node.call) : "");
    }

    size_t nodeNamed(const QString& name) const
    {
        for (size_t node = 0; node < graph().nodes.size(); ++node) {
            if (nameOf(node) == name)
                return node;
        }
        fail("no box ", name.toStdString());
    }

    /// The labels by "from>to".
    QMap<QString, QString> labels() const
    {
        QMap<QString, QString> all;
        for (const FlowGraph::Edge& edge : graph().edges)
            all.insert(nameOf(edge.from) + '>' + nameOf(edge.to),
                       view().drawing()->edgeLabels[all.size()]);
        return all;
    }
    QString edges() const { return labels().keys().join(' '); }

    QRect rectOf(const QString& name) const
    {
        const QRectF box = view().drawing()->layout.nodes[nodeNamed(name)];
        view().ensureVisible(box);
        return view().mapFromScene(box).boundingRect();
    }

    void click(const QString& name)
    {
        view().setFocus();
        QTest::mouseClick(view().viewport(), Qt::LeftButton, {}, rectOf(name).center());
        m_ui->wait();
    }

    qsizetype coloursOf(const QString& name) const
    {
        const QRect box = rectOf(name);
        const QImage image = view().viewport()->grab().toImage();
        QSet<QRgb> colours;
        for (int y = box.top() + 3; y < box.bottom() - 3; ++y)
            colours << image.pixel(box.left() + 5, y);
        return colours.size();
    }

    void openRoutes(const QString& file)
    {
        m_ui->open(fixture("routes_" + file));
        m_ui->drop({fixture("routes.npy")});
        m_ui->showPanel("Dataflow");
    }

    /// Until the result goes, the only `dot` on the PATH is this shell script, or none.
    [[nodiscard]] static auto replaceDot(const QTemporaryDir& folder, const QByteArray& script)
    {
        if (QFile file(folder.filePath("dot")); !script.isEmpty()) {
            if (!file.open(QIODevice::WriteOnly) || file.write("#!/bin/sh\n" + script) < 0)
                fail("cannot write the script");
            file.setPermissions(QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
        }
        const QByteArray path = qgetenv("PATH");
        qputenv("PATH", QFile::encodeName(folder.path()));
        return qScopeGuard([path] { qputenv("PATH", path); });
    }

private slots:
    void init() { m_ui = std::make_unique<WindowDriver>(); }
    void cleanup() { m_ui.reset(); }

    void edgesFollowTheForwardPass_data() { addFormatRows(); }
    void edgesFollowTheForwardPass()
    {
        QFETCH(QString, file);
        openRoutes(file);
        QCOMPARE(edges(),
                 "cell>cell@1 cell@1>gate gate>head head>out in>side in>stem side>gate "
                 "stem>steps.0 steps.0>steps.1 steps.1>cell");
        QVERIFY(std::ranges::none_of(graph().nodes, &FlowGraph::Node::isIdle));
        const QJsonArray shapes = expectedByPython("routeShapes");
        QCOMPARE(labels()["in>stem"], shapes[0].toString());
        QCOMPARE(labels()["stem>steps.0"], shapes[1].toString());
        QCOMPARE(labels()["side>gate"], shapes[2].toString());
        QCOMPARE(labels()["gate>head"], shapes[1].toString() + " → " + shapes[3].toString());
        QCOMPARE(labels()["head>out"], shapes[4].toString());

        m_ui->chooseFromMenu("View", "Show reshapes");
        QCOMPARE(labels()["view>head"], shapes[3].toString());
        m_ui->clickRow("steps");
        QCOMPARE(edges(), "0>1 1>out in>0");
        m_ui->click("flowUp");
        m_ui->wait();
        QVERIFY(view().isChosen(nodeNamed("steps.0")) && !view().isChosen(nodeNamed("stem")));
        m_ui->clickRow("skip");
        QCOMPARE(graph().scope.path, "");
        VERIFY_CONTAINS(m_ui->label("flowNote"), "skip is not drawn");
    }

    void goesDownIntoTheCallAndUpAgain_data() { addFormatRows(); }
    void goesDownIntoTheCallAndUpAgain()
    {
        QFETCH(QString, file);
        openRoutes(file);
        click("cell@1");
        m_ui->press(Qt::Key_Return);
        QCOMPARE(place(), "routes_" + file.section('.', 0, 0) + " › cell");
        QCOMPARE(edges(), "add@1>out fc@1>relu@1 in>add@1 in>fc@1 relu@1>add@1");
        QCOMPARE(focus(), "cell");
        m_ui->clickRow("cell.fc");
        QVERIFY(view().isChosen(nodeNamed("fc@1")));
        QTest::keyClick(&m_ui->find<QSpinBox>("flowCall"), Qt::Key_Down);
        m_ui->wait();
        QCOMPARE(edges(), "add>out fc>relu in>add in>fc relu>add");

        click("fc");
        m_ui->press(Qt::Key_Backspace);
        QCOMPARE(graph().scope.path, "");
        QCOMPARE(focus(), "cell");
        m_ui->press(Qt::Key_Up);
        QCOMPARE(focus(), "steps.1");
        m_ui->press(Qt::Key_Down);
        m_ui->press(Qt::Key_Return);
        QCOMPARE(graph().scope.path, "cell");
        auto& breadcrumb = m_ui->find<QLabel>("flowBreadcrumb");
        QTest::mouseClick(&breadcrumb, Qt::LeftButton, {}, {10, breadcrumb.height() / 2});
        m_ui->wait();
        QCOMPARE(graph().scope.path, "");
    }

    void opensModulesInPlace_data() { addFormatRows(); }
    void opensModulesInPlace()
    {
        QFETCH(QString, file);
        m_ui->open(fixture(file));
        m_ui->showPanel("Dataflow");
        m_ui->clickRow("");
        const auto opened = [this] {
            QStringList paths;
            for (const FlowGraph::Group& group : graph().groups)
                paths.append(toQt(group.path));
            return paths.join(' ');
        };
        m_ui->doubleClick(*view().viewport(), rectOf("blocks").center());
        QCOMPARE(edges(), "0>1 1>mean drop>fc fc>out in>stem mean>drop stem>0");
        click("1");
        m_ui->press(Qt::Key_Right);
        QCOMPARE(opened(), "blocks blocks.1");
        QCOMPARE(graph().scope.path, "");
        QCOMPARE(edges(),
                 "0>conv 0>sub act>sub bn>act conv>bn drop>fc fc>out in>stem mean>drop relu>mean "
                 "stem>0 sub>relu");

        const GraphLayout& layout = view().drawing()->layout;
        QVERIFY(layout.groups[0].contains(layout.groups[1]));
        QVERIFY(layout.groups[1].contains(layout.nodes[nodeNamed("conv")]));
        QVERIFY(!layout.groups[1].intersects(layout.nodes[nodeNamed("0")]));

        const QRectF frame = layout.groups[1];
        view().ensureVisible(frame.x(), frame.y(), 20, 20);
        m_ui->doubleClick(*view().viewport(), view().mapFromScene(frame.topLeft() + QPointF(8, 8)));
        QCOMPARE(opened(), "blocks");
        m_ui->click("flowOpen");
        m_ui->wait();
        QCOMPARE(opened(), "blocks blocks.0 blocks.1");
        m_ui->click("flowClose");
        m_ui->wait();
        QCOMPARE(opened(), "");
    }

    void coloursByOperator()
    {
        m_ui->open(fixture("pt2.pt2"));
        m_ui->showPanel("Dataflow");
        m_ui->clickRow("blocks.0");
        QTest::keyClick(&m_ui->find<QComboBox>("flowColours"), Qt::Key_Down);
        using Family = FlowGraph::Family;
        for (const auto& [name, family] : {std::pair("conv", Family::Convolution),
                                           {"bn", Family::Normalisation},
                                           {"relu", Family::Activation},
                                           {"sub", Family::Other}}) {
            const QPoint inside = rectOf(name).topLeft() + QPoint(6, 10);
            QCOMPARE(view().viewport()->grab().toImage().pixel(inside),
                     fillOf(family, view().palette()).rgb());
        }
    }

    void bypassedModuleReadsOnlyWhatItPassesOn_data() { addFormatRows(); }
    void bypassedModuleReadsOnlyWhatItPassesOn()
    {
        QFETCH(QString, file);
        openRoutes(file);
        const QMap<QString, QString> before = labels();
        m_ui->clickRow("gate");
        m_ui->chooseFromMenu("Transform", "Bypass");
        m_ui->clickInDialog("Apply");
        QCOMPARE(view().drawing()->captions[nodeNamed("gate")].detail, "bypassed");
        QMap<QString, QString> expected = before;
        expected.remove("side>gate");
        QCOMPARE(labels(), expected);
        m_ui->clickTool("Undo");
        m_ui->wait();
        QCOMPARE(labels(), before);
    }

    void branchThatWasNotTakenSaysSo()
    {
        openRoutes("forked.pt");
        QCOMPARE(edges(), "in>rare in>usual rare>out usual>out");
        VERIFY_CONTAINS(view().drawing()->captions[nodeNamed("rare")].detail, "did not run");
        QVERIFY(!graph().nodes[nodeNamed("usual")].isIdle);
    }

    void sharesSelectionAndFrozenStateWithTheTree()
    {
        openRoutes("pt2.pt2");
        click("cell");
        QCOMPARE(focus(), "cell");
        QCOMPARE(graph().scope.path, "");
        QVERIFY(view().isChosen(nodeNamed("cell@1")));
        m_ui->clickRow("stem");
        QVERIFY(view().isChosen(nodeNamed("stem")) && !view().isChosen(nodeNamed("cell")));

        const auto drawing = view().drawing();
        QCOMPARE(coloursOf("stem"), 1);
        m_ui->clickCheckBox("stem");
        QVERIFY(coloursOf("stem") > 1); // hatched
        QCOMPARE(view().drawing(), drawing);
    }

    void followsThePalette()
    {
        openRoutes("pt2.pt2");
        const auto restore = qScopeGuard([] { setTheme(Theme::Light); });
        setTheme(Theme::Dark);
        m_ui->wait();
        const QPoint inside = rectOf("gate").topLeft() + QPoint(5, 8);
        QVERIFY(view().viewport()->grab().toImage().pixelColor(inside).lightness() < 128);
    }

    void worksOnlyWhileShown()
    {
        m_ui->open(fixture("pt2.pt2"));
        m_ui->clickRow("blocks.1.conv");
        QVERIFY(!view().drawing());
        m_ui->showPanel("Dataflow");
        QCOMPARE(edges(), "act>sub bn>act conv>bn in>conv in>sub relu>out sub>relu");
        m_ui->open(fixture("winding.pth"));
        VERIFY_CONTAINS(m_ui->label("dataflowNeed"), "needs a model that runs");
    }

    void drawsWithoutShapesWhenTheModelCannotRunOnTheSample()
    {
        m_ui->open(fixture("scripted.pt"));
        m_ui->showPanel("Dataflow");
        const QString all = "blocks>mean drop>fc fc>out in>stem mean>drop stem>blocks";
        QCOMPARE(edges(), all);
        VERIFY_CONTAINS(m_ui->label("flowNote"), "For shapes, drop an input");
        m_ui->drop({fixture("routes.npy")});
        QCOMPARE(edges(), all);
        VERIFY_CONTAINS(m_ui->find<Banner>("flowProblem").text(), "stem");
    }

    void longGraphIsCutAndSaysSo()
    {
        m_ui->open(fixture("long.pt"));
        m_ui->showPanel("Dataflow");
        VERIFY_CONTAINS(m_ui->label("flowNote"), "the first 300 of its 400 calls");
        click("0");
        const double scale = view().transform().m11();
        m_ui->press(Qt::Key_Plus);
        QVERIFY(view().transform().m11() > scale);
        m_ui->press(Qt::Key_0);
        QCOMPARE(view().verticalScrollBar()->maximum(), view().verticalScrollBar()->minimum());
    }

    void denseGraphIsCutSooner()
    {
        m_ui->open(fixture("dense.pt"));
        m_ui->showPanel("Dataflow");
        VERIFY_CONTAINS(m_ui->label("flowNote"), "of its 96 calls");
    }

    void edgesJoinTheirOwnBoxes()
    {
        // Not in the order of their tails, which is the one that dot answers in.
        const GraphSizes sizes{{{80, 30}, {120, 40}, {60, 30}},
                               {{1, 2, {50, 20}}, {0, 2, {}}, {0, 1, {30, 10}}}};
        const GraphLayout layout = layOut(sizes);
        const auto isOnBorder = [&](QPointF point, size_t node) {
            return layout.nodes[node].adjusted(-2, -2, 2, 2).contains(point)
                && !layout.nodes[node].adjusted(2, 2, -2, -2).contains(point);
        };
        for (size_t index = 0; index < sizes.edges.size(); ++index) {
            const GraphSizes::Edge& edge = sizes.edges[index];
            const GraphLayout::Edge& place = layout.edges[index];
            QVERIFY(isOnBorder(place.curve.pointAtPercent(0), edge.from));
            QVERIFY(isOnBorder(place.tip, edge.to));
            QVERIFY(layout.nodes[edge.from].bottom() < layout.nodes[edge.to].top());
            QVERIFY(layout.bounds.contains(layout.nodes[edge.to].center()));
            QCOMPARE(place.label.isEmpty(), edge.label.isEmpty());
        }
        QVERIFY(layout.edges[0].label.top() > layout.nodes[1].bottom());
        QVERIFY(layout.edges[0].label.bottom() < layout.nodes[2].top());
    }

    void saysWhatIsWrongWithGraphviz_data()
    {
        QTest::addColumn<QByteArray>("script");
        QTest::addColumn<QString>("message");
        QTest::newRow("missing") << QByteArray() << "Install the package graphviz";
        QTest::newRow("failing") << QByteArray("exit 3") << "gave no layout (exit status 3)";
    }
    void saysWhatIsWrongWithGraphviz()
    {
        QFETCH(QByteArray, script);
        QFETCH(QString, message);
        m_ui->open(fixture("pt2.pt2"));
        {
            const QTemporaryDir folder;
            const auto restore = replaceDot(folder, script);
            m_ui->showPanel("Dataflow");
            VERIFY_CONTAINS(m_ui->find<Banner>("flowProblem").text(), message);
            QVERIFY(!view().drawing());
        }
        m_ui->clickRow("blocks.1.conv");
        QVERIFY(view().drawing());
        QVERIFY(m_ui->find<Banner>("flowProblem").isHidden());
    }

    void layoutThatNeverEndsCanBeCancelled()
    {
        const QTemporaryDir folder;
        const auto restore = replaceDot(folder, R"(: > "$0.started"; exec /bin/sleep 1000)");
        Jobs& jobs = m_ui->workspace.jobs;
        std::optional<Outcome<GraphLayout>> outcome;
        std::stop_source stop = jobs.start(
            Jobs::Lane::Quick, {}, [](const Progress& progress) { return layOut({}, progress); },
            [&](Outcome<GraphLayout> end) { outcome = std::move(end); });
        QTRY_VERIFY(QFile::exists(folder.filePath("dot.started")));
        stop.request_stop();
        m_ui->wait();
        QVERIFY(outcome && !outcome->value && !outcome->problem);
    }

    void namesStayPlainText()
    {
        m_ui->open(fixture("odd.pt2"));
        m_ui->showPanel("Dataflow");
        m_ui->clickRow("0");
        VERIFY_CONTAINS(edges(), "in><b>a, b");
    }
};

const bool dataflowRegistered = registerSuite<DataflowTest>("dataflow");

} // namespace moduscope::test

#include "dataflow_test.moc"
