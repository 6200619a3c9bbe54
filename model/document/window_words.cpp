#include "model/document/window_words.h"

#include <QHash>
#include <QRegularExpression>

namespace moduscope {

QString inWindowWords(QString message)
{
    static const QHash<QString, QString> controls = {
        {"arg", "Arguments"},
        {"as", "File > Choose the architecture"},
        {"base", "File > Choose the architecture"},
        {"crop", "Data settings > Crop"},
        {"data", "File > Open data"},
        {"exif", "Data settings > EXIF"},
        {"images", "Data settings > Images in"},
        {"input-column", "Data settings > Input columns"},
        {"input-shape", "Input shapes"},
        {"key", "Import > Key"},
        {"label-column", "Data settings > Label column"},
        {"label-map", "Data settings > Label map"},
        {"labels", "Data settings > Class names"},
        {"max-length", "Data settings > Most tokens"},
        {"mean", "Data settings > Mean"},
        {"normalisation", "Data settings > Normalisation"},
        {"output", "Transform > Say what the scores are"},
        {"resize", "Data settings > Resize"},
        {"sample-rate", "Data settings > Sample rate"},
        {"scores", "Transform > Say what the scores are"},
        {"scores-from", "Transform > Say what the scores are"},
        {"skip", "Import > Skip"},
        {"std", "Data settings > Std"},
        {"task", "Data settings > Task"},
        {"tokenizer", "Data settings > Tokenizer"},
        {"truth", "File > Open predictions"},
        {"weights", "Import > Weights"},
    };
    // Only as a word of its own, so that paths such as models--google--vit stay as they are.
    static const QRegularExpression option(
        R"((?<=^|[\s(])--([a-z]+(?:-[a-z]+)*)(?=$|[\s,;)]|\.(?:\s|$)))");
    message.remove(", which eval also takes as --output");
    QString result;
    qsizetype copied = 0;
    for (const QRegularExpressionMatch& match : option.globalMatch(message)) {
        result += message.sliced(copied, match.capturedStart() - copied)
            + controls.value(match.captured(1), match.captured());
        copied = match.capturedEnd();
    }
    return result + message.sliced(copied);
}

} // namespace moduscope
