#include "model/document/convert.h"
#include "tests/qt/drivers/activations_driver.h"
#include "tests/qt/drivers/review_driver.h"
#include "widgets/common/banner.h"
#include "widgets/common/token_text.h"
#include "widgets/panels/sweep/head_map.h"

#include <QClipboard>
#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QSpinBox>
#include <QTableView>

namespace moduscope::test {
namespace {

const QString typedPrompt = "The <b>cat</b> came";

void openLlama(WindowDriver& ui)
{
    ui.drop({fixture("llama")});
    ui.press(Qt::CTRL | Qt::Key_1);
}

void typePrompt(WindowDriver& ui, const QString& text)
{
    WindowDriver::replaceText(ui.reach<QPlainTextEdit>("prompt"), text);
    if (!QTest::qWaitFor([&] { return toQt(ui.workspace.data.prompt().text) == text; }))
        fail("the prompt was not taken");
    ui.wait();
}

std::vector<int64_t> idsIn(const QJsonValue& list)
{
    std::vector<int64_t> ids;
    for (const auto& id : list.toArray())
        ids.push_back(id.toInteger());
    return ids;
}

QStringList titlesIn(const WindowDriver& ui, const QJsonValue& ids)
{
    return ui.workspace.words.result()->titlesOf(idsIn(ids));
}

/// The edited model is side 0, and the unedited one side 1.
void compareAnswer(WindowDriver& ui, int side, const QString& key)
{
    const QJsonArray expected = expectedByPython(key);
    QCOMPARE(ui.cells("nextTokens", 2 * side), titlesIn(ui, expected[0]));
    QCOMPARE(ui.cells("nextTokens", 2 * side + 1), expected[1].toVariant().toStringList());
    const PromptResult& result = *ui.workspace.prompter.result();
    QCOMPARE(result.sides.at(side).continuation.ids, idsIn(expected[2]));
    VERIFY_CONTAINS(ui.label(side == 0 ? "continuation" : "uneditedContinuation"),
                    result.continuationOf(result.sides[side]).trimmed().section('\n', 0, 0));
}

void compareTints(WindowDriver& ui, const QString& name, const QJsonArray& expected)
{
    const TokenText::Pieces& pieces = ui.reach<TokenText>(name).pieces();
    QCOMPARE(pieces.size(), expected.size());
    double largest = 0;
    for (const auto& value : expected)
        largest = std::max(largest, std::abs(value.toDouble()));
    for (qsizetype at = 0; at < pieces.size(); ++at) {
        const QColor tint = pieces[at].tint;
        const double shown = tint.alphaF() / 0.75 * (tint.red() > tint.blue() ? 1 : -1);
        QVERIFY(std::abs(shown - expected[at].toDouble() / largest) < 0.02);
    }
}

} // namespace

class LanguageTest : public QObject {
    Q_OBJECT
private slots:
    void aPromptIsAnsweredInWordsAndFollowsAnAblation()
    {
        ActivationsDriver ui;
        openLlama(ui);
        QVERIFY(ui.find<QPlainTextEdit>("prompt").isVisible());
        VERIFY_CONTAINS(ui.label("promptKey"), "The prompt is empty");
        typePrompt(ui, typedPrompt);
        compareAnswer(ui, 0, "chat");
        ui.tick("promptIsChat");
        compareAnswer(ui, 0, "answer");
        QCOMPARE(ui.find<TokenText>("promptTokens").toPlainText(), typedPrompt);
        QVERIFY(ui.find<QTableView>("nextTokens").isColumnHidden(2));

        ui.press(Qt::CTRL | Qt::SHIFT | Qt::Key_G);
        compareTints(ui, "promptTokens", expectedByPython("attribution"));
        ui.clickCell("nextTokens", 1);
        VERIFY_CONTAINS(ui.label("promptKey"), "speaks for " + ui.cells("nextTokens", 0)[1]);
        ui.press(Qt::CTRL | Qt::SHIFT | Qt::Key_G);

        ui.showPanel("Lens");
        const QJsonArray lens = expectedByPython("lens");
        const QStringList tokens = titlesIn(ui, expectedByPython("prompt_ids"));
        for (int position = 0; position < tokens.size(); ++position) {
            QCOMPARE(
                ui.cells("lens", position),
                titlesIn(ui, QJsonArray{lens[0][position], lens[1][position], lens[2][position]}));
        }
        ui.clickCell("lens", 1);
        QCOMPARE(ui.workspace.selection.current(), "model.layers.1");

        ui.showPanel("Activations");
        QCOMPARE(ui.map().yAxis->tickVectorLabels(), tokens);
        ui.choose("role", "Attention");
        ui.enter("axis1", "2");
        QCOMPARE(ui.map().xAxis->tickVectorLabels(), tokens);
        VERIFY_CONTAINS(ui.hover(ui.map(), ui.map().centreOf({2, 1})),
                        "Query " + tokens[2] + " · Key " + tokens[1]);
        ui.click("ablateHead");
        ui.wait();
        QCOMPARE(ui.steps(), "ablate model.layers.1 (heads 2)");
        compareAnswer(ui, 0, "ablated");
        compareAnswer(ui, 1, "answer");
        ui.press(QKeySequence::Undo);
        compareAnswer(ui, 0, "answer");

        ui.showPanel("Sample");
        QCOMPARE(ui.cells("predictions", 0), titlesIn(ui, expectedByPython("answer")[0]));
        typePrompt(ui, QString("x ").repeated(70));
        VERIFY_CONTAINS(ui.find<Banner>("promptProblem").text(), "the model takes 64 at most");
        ui.drop({fixture("pt2.pt2")});
        QVERIFY(ui.find<QComboBox>("inputSource").isVisible());
    }

    void perplexityInRunsComparisonsAndASweepOverHeads()
    {
        ReviewDriver ui;
        openLlama(ui);
        ui.drop({fixture("story.txt")});
        const QString before = toQt(perplexityText(expectedByPython("perplexity")[0].toDouble()));
        const QString after = toQt(perplexityText(expectedByPython("perplexity")[1].toDouble()));
        QCOMPARE(ui.label("accuracy"), before);

        ui.showPanel("Sweep");
        ui.pick("sweepOp", int(std::ranges::find(sweepOps(), "ablate") - sweepOps().begin()));
        ui.click("startSweep");
        ui.wait();
        auto& map = ui.find<HeadMap>();
        map.replot();
        QCOMPARE(map.yAxis->tickVectorLabels(), QStringList({"0", "1", "2"}));
        VERIFY_CONTAINS(map.describeAt(map.centreOf({1, 2}).toPoint()), before + " → " + after);
        QTest::mouseClick(&map, Qt::LeftButton, {}, map.centreOf({1, 2}).toPoint());
        ui.click("applySweepStep");
        ui.wait();
        QCOMPARE(ui.steps(), "ablate model.layers.1.self_attn (heads 2)");

        ui.press(Qt::Key_F5);
        ui.showPanel("Compare");
        VERIFY_CONTAINS(ui.label("runVerdict"), "Perplexity " + before + " → " + after);
        VERIFY_CONTAINS(ui.samples().at(0), "perplexity ");
        ui.clickSample(0);
        QCOMPARE(ui.workspace.data.position(),
                 ui.workspace.review.result()->predictionAt(0).position);
        QCOMPARE(std::ssize(ui.workspace.preview.result()->tokenIds),
                 ui.workspace.data.position().value() + 1);

        const QString project = ui.folder.filePath("heads.moduscope");
        ui.chooseFromMenu("File", "Save project as");
        ui.answerFileDialog(project);
        ReviewDriver again;
        again.drop({project});
        QCOMPARE(again.cells("runs", 10), QStringList({before, after}));
        QCOMPARE(again.cells("sweepTable", 2).at(6), after);
    }

    void theWordsBehindAMistake()
    {
        ReviewDriver ui;
        ui.drop({fixture("reviewer.pt2"), fixture("reviews.tsv")});
        ui.press(Qt::Key_F5);
        const QStringList listed = ui.samples();
        ui.clickSample(listed.at(0).endsWith("line 1") ? 0 : 1);
        ui.press(Qt::CTRL | Qt::SHIFT | Qt::Key_G);
        compareTints(ui, "sampleTokens", expectedByPython("review"));

        ui.click("explainSamples");
        ui.samples();
        const SampleListing& listing = *ui.workspace.review.result();
        const SampleCard* card = ui.workspace.samples.find(
            *listing.run, listing.predictionAt(ui.workspace.review.position().value()));
        const QJsonArray expected = expectedByPython("review");
        QCOMPARE(std::ssize(card->attribution), expected.size());
        for (qsizetype token = 0; token < expected.size(); ++token)
            QVERIFY(std::abs(card->attribution[token] - expected[token].toDouble()) < 1e-3);
    }

    void theFreezeGoesBackToTheTrainer()
    {
        ReviewDriver ui;
        openLlama(ui);
        const auto copied = [&](const QString& command) {
            ui.run(command);
            return QGuiApplication::clipboard()->text();
        };
        ui.chooseFromMenu("Presets", "Train only the last blocks");
        ui.clickInDialog("OK");
        VERIFY_CONTAINS(copied("Regular expressions"),
                        R"(^model\.layers\.(1|2)\.mlp\.up_proj\.weight$)");
        ui.chooseFromMenu("Presets", "Train only attention");
        QCOMPARE(copied("Regular expressions").count("self_attn"), 4);
        QVERIFY(!QGuiApplication::clipboard()->text().contains("mlp"));
        ui.chooseFromMenu("Presets", "Train only the MLPs");
        QCOMPARE(copied("Regular expressions").count('\n'), 3);
        VERIFY_CONTAINS(copied("Plan"), "def apply(");

        ui.showPanel("Memory");
        const QStringList small = ui.cells("memoryParts", 1);
        QCOMPARE(small.at(1), toQt(bytesText(int64_t{3} * 3 * 32 * 48 * 4)));
        auto& batchSize = ui.find<QSpinBox>("memoryBatchSize");
        WindowDriver::replaceText(batchSize, "80");
        QTest::keyClick(&batchSize, Qt::Key_Return);
        ui.wait();
        VERIFY_CONTAINS(ui.label("memoryTotal"), "for 80 samples of 64 tokens");
        QVERIFY(ui.cells("memoryParts", 1).at(3) != small.at(3));

        ui.chooseFromMenu("File", "Export");
        ui.click("noModel");
        WindowDriver::replaceText(ui.find<QLineEdit>("plan"), ui.folder.filePath("plan"));
        ui.clickInDialog("Export");
        QCOMPARE(QDir(ui.folder.path()).entryList(QDir::Files), QStringList{"plan.py"});

        ui.workspace.document.apply({{"freeze"}, {"lora", "model.layers[-2:].**.q_proj"}});
        ui.wait();
        ui.write("copied.py", copied("LoraConfig").toUtf8());
        for (const auto& [format, name] : {std::pair("peft", "adapter"), {"hf", "merged"}}) {
            ui.chooseFromMenu("File", "Export");
            ui.click(format);
            if (format == QString("peft"))
                ui.click("wantsPlan");
            ui.answerExportDialog(ui.folder.filePath(name));
        }
        QCOMPARE(objectionsOfPython("confirm_handoff", ui.folder.path()), "");
    }
};

const bool languageRegistered = registerSuite<LanguageTest>("language");

} // namespace moduscope::test

#include "language_test.moc"
