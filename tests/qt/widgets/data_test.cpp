#include "model/document/convert.h"
#include "tests/qt/drivers/window_driver.h"
#include "widgets/common/banner.h"

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QTableView>
#include <QTest>

namespace moduscope::test {

/// The data dialog, and what data sets offer beyond evaluation.
class DataTest : public QObject {
    Q_OBJECT
    std::unique_ptr<WindowDriver> m_ui;
    QTemporaryDir m_folder;

    template <typename Widget> static Widget& inDialog(const char* name = nullptr)
    {
        auto* widget = WindowDriver::dialog()->findChild<Widget*>(name);
        if (widget == nullptr)
            fail("the dialog lacks a widget");
        return *widget;
    }

    void openDialog()
    {
        m_ui->click("dataSettings");
        m_ui->wait();
        new QAbstractItemModelTester(inDialog<QTableView>("classMapping").model(),
                                     WindowDriver::dialog());
    }

    void mapRows(const QList<int>& rows, const QString& target)
    {
        auto& view = inDialog<QTableView>("classMapping");
        view.clearSelection();
        for (const int row : rows) {
            QTest::mouseClick(view.viewport(), Qt::LeftButton, Qt::ControlModifier,
                              view.visualRect(view.model()->index(row, 2)).center());
        }
        QTest::keyClick(&view, Qt::Key_F2);
        auto& editor = inDialog<QComboBox>("classChoice");
        WindowDriver::replaceText(editor, target);
        QTest::keyClick(&editor, Qt::Key_Return);
        QTRY_VERIFY(view.findChild<QComboBox*>() == nullptr);
        m_ui->wait();
    }

    QString classes() const { return m_ui->cells("classMapping", 2).join('|'); }

private slots:
    void initTestCase() { qputenv("XDG_CACHE_HOME", m_folder.path().toLocal8Bit()); }
    void init() { m_ui = std::make_unique<WindowDriver>(); }
    void cleanup() { m_ui.reset(); }

    void aRefusedListIsMendedInTheDialog()
    {
        m_ui->drop({fixture("named.pt2"), fixture("list.csv")});
        VERIFY_CONTAINS(m_ui->banner(), "unclear which column has the labels");
        openDialog();
        WindowDriver::replaceText(inDialog<QLineEdit>("labelColumn"), "kind");
        QTRY_COMPARE(classes(), "⚠ no class|a (4)");
        QCOMPARE(m_ui->cells("classMapping", 0).first(), "<b>bee");
        VERIFY_CONTAINS(inDialog<Banner>().text(), "line 3 is '<b>bee'");

        const auto& samples = inDialog<QListWidget>("dataSamples");
        QCOMPARE(samples.count(), 4);
        const auto red = [&] {
            return samples.item(1)->icon().pixmap(8).toImage().pixelColor(4, 4).red();
        };
        QCOMPARE(red(), 50);
        WindowDriver::replaceText(inDialog<QWidget>("crop"), "8");
        QTRY_VERIFY(m_ui->label("dataSummary").contains("centre crop 8"));

        mapRows({0}, "b");
        QCOMPARE(classes(), "b (3)|a (4)");
        m_ui->clickInDialog("OK");
        const Dataset& data = *m_ui->workspace.data.dataset();
        QCOMPARE(data.labels(), (std::vector<int64_t>{4, 3, 4, 3, 4, 3, 4, 3}));
        QVERIFY(data.obstacle().empty());
    }

    void tagsAreMappedByTypeSavedAndLoaded()
    {
        m_ui->drop({fixture("tagger.pt2"), fixture("tags.conll")});
        openDialog();
        QCOMPARE(m_ui->cells("classMapping", 0).join('|'), "city|person|town|O");
        QCOMPARE(m_ui->cells("classMapping", 1).join('|'), "1|2|1|1");
        mapRows({0, 2}, "LOC");
        mapRows({1}, "PER");
        QCOMPARE(classes(), "LOC|PER|LOC|O");
        VERIFY_CONTAINS(inDialog<QListWidget>("dataSamples").item(0)->text(),
                        "[CLS] ann/B-PER bo/I-PER ##s met [SEP]");

        m_ui->clickInDialog("Save map");
        m_ui->answerFileDialog(m_folder.filePath("map.json"));
        m_ui->clickInDialog("Clear map");
        VERIFY_CONTAINS(classes(), "no class");
        m_ui->clickInDialog("Load map");
        m_ui->answerFileDialog(m_folder.filePath("map.json"));
        m_ui->click("byType");
        QCOMPARE(classes(), "B-LOC (3)|B-PER (1)|B-LOC (3)|I-PER (2)|O (0)");
        m_ui->clickInDialog("OK");
        VERIFY_CONTAINS(m_ui->workspace.preview.result()->inputsText, "ann/B-PER");

        const Dataset& data = *m_ui->workspace.data.dataset();
        QCOMPARE(data.lengthOf(1), 4);
        const std::vector<int64_t> backwards = {1, 0};
        QCOMPARE(data.readSamples(backwards).labels.toFloats(),
                 (std::vector<float>{-100, 3, 3, -100, -100, -100, -100, 1, 2, -100, 0, -100}));
        const Passage passage = data.passageOf(0).value();
        const Passage::Span word = passage.words[3];
        QCOMPARE(toQt(passage.text.substr(word.begin, word.end - word.begin)), "Bos");
    }

    void anySamplesOfATensorFileMakeABatch()
    {
        const auto data = openDataset(toPath(fixture("data.npz")), openFixture("pt2.pt2"));
        std::vector<float> expected = data->read(7, 2).inputs.front().value.toFloats();
        std::ranges::rotate(expected, expected.begin() + std::ssize(expected) / 2);
        const std::vector<int64_t> backwards = {8, 7};
        QCOMPARE(data->readSamples(backwards).inputs.front().value.toFloats(), expected);
    }
};

const bool dataRegistered = registerSuite<DataTest>("data");

} // namespace moduscope::test

#include "data_test.moc"
