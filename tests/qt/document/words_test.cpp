#include "model/document/history.h"
#include "model/document/window_words.h"
#include "tests/qt/support.h"

#include <QDirIterator>
#include <QTest>

namespace moduscope::test {

/// That the window speaks of its own controls.
class WordsTest : public QObject {
    Q_OBJECT

private slots:
    void everyOptionThatTheEngineNamesHasAControl()
    {
        const QDir root =
            QFileInfo(qEnvironmentVariable("MODUSCOPE_HELPER")).dir().filePath("../..");
        // An option within a sentence in quotes, which leaves out those that are passed to Python.
        const QRegularExpression mention("\"[^\"\n]*[ (](--[a-z][a-z-]*)");
        QSet<QString> options;
        for (const char* folder : {"model", "resources/importer"}) {
            for (QDirIterator files(root.filePath(folder), {"*.cpp", "*.py"}, QDir::Files,
                                    QDirIterator::Subdirectories);
                 files.hasNext();) {
                QFile file(files.next());
                QVERIFY(file.open(QIODevice::ReadOnly));
                for (const QRegularExpressionMatch& match :
                     mention.globalMatch(QString::fromUtf8(file.readAll())))
                    options.insert(match.captured(1));
            }
        }
        QVERIFY(options.contains("--label-map"));
        options.removeIf(
            [](const QString& option) { return !inWindowWords(option).contains("--"); });
        QCOMPARE(options.values().join(' '), "");
    }

    void namesThatLookLikeOptionsStay()
    {
        const QString text = "models--data--labels/--labels.txt has '--key' and --data.csv";
        QCOMPARE(inWindowWords(text), text);
        QCOMPARE(inWindowWords("Give --mean and --std."),
                 "Give Data settings > Mean and Data settings > Std.");
    }

    void stepsAreCaptionedAsTheirDialogsHaveThem()
    {
        QCOMPARE(caption({"cast",
                          "fc",
                          true,
                          {{"precision", std::string("32-true")}, {"megatron_amp_O2", true}}}),
                 "cast fc (precision float32). Only layers with their own parameters");
    }
};

const bool wordsRegistered = registerSuite<WordsTest>("words");

} // namespace moduscope::test

#include "words_test.moc"
