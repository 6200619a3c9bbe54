#include "widgets/common/sample_model.h"

#include "model/document/convert.h"
#include "model/eval/report/result_files.h"
#include "model/eval/tasks/tokens/entities.h"
#include "widgets/common/plain_text.h"

#include <algorithm>
#include <cmath>

namespace moduscope {
namespace {

QString joined(QStringList parts, const QString& separator)
{
    parts.removeAll(QString());
    return parts.join(separator);
}

/// A tooltip does not wrap by itself.
QString wrapped(QString text)
{
    constexpr qsizetype width = 80;
    constexpr qsizetype longest = 2000;
    if (text.size() > longest)
        text = text.left(longest) + "…";
    for (qsizetype at = text.indexOf(' ', width); at >= 0; at = text.indexOf(' ', at + width))
        text[at] = '\n';
    return text;
}

} // namespace

SampleModel::SampleModel(SampleShelf& shelf, QObject* parent)
    : QAbstractListModel(parent)
    , m_shelf(shelf)
{
}

void SampleModel::setListing(SampleReview::ResultPtr listing)
{
    beginResetModel();
    m_listing = std::move(listing);
    endResetModel();
}

Prediction SampleModel::shelvedAt(int row) const
{
    // An entity's type is none of the model's scores, and so cannot be explained.
    return m_listing->areEntities ? Prediction{.sample = predictionAt(row).sample, .predicted = -1}
                                  : predictionAt(row);
}

void SampleModel::fetch(int row) const
{
    if (run()->dataset)
        m_shelf.request(run(), shelvedAt(row));
}

const SampleCard* SampleModel::cardAt(int row) const
{
    return m_shelf.find(*run(), shelvedAt(row));
}

SampleModel::Excerpt SampleModel::excerptAt(int row) const
{
    const SampleCard* card = cardAt(row);
    if (card == nullptr || !card->passage)
        return {};
    const std::string_view text = card->passage->text;
    const std::vector<Passage::Span>& words = card->passage->words;
    const Prediction& prediction = predictionAt(row);
    const auto last = size_t(std::max(prediction.position, prediction.lastPosition));
    if (!run()->scoresTokens() || last >= words.size())
        return {.after = toQt(text)};
    const PassageChange* passage = m_listing->passageAt(row);
    const Prediction& first =
        passage == nullptr ? prediction : run()->evaluation.predictions[passage->stretch.first];
    const size_t begin = std::min(words[first.position].begin, text.size());
    const size_t end = std::clamp(words[last].end, begin, text.size());
    return {toQt(text.substr(0, begin)), toQt(text.substr(begin, end - begin)),
            toQt(text.substr(end))};
}

TokenText::Pieces SampleModel::attributionAt(int row) const
{
    const SampleCard* card = cardAt(row);
    return card != nullptr && !card->attribution.empty() && m_shelf.vocabulary() != nullptr
        ? TokenText::byAttribution(*m_shelf.vocabulary(), card->tokenIds, card->attribution)
        : TokenText::Pieces();
}

QString SampleModel::confidenceAt(int row) const
{
    const Prediction& prediction = predictionAt(row);
    if (!m_listing->passages.empty())
        return {};
    if (const Suspect* suspect = m_listing->suspectAt(row))
        return m_listing->areSettled[m_listing->items[row].detail]
            ? QString()
            : tr("%1% wrong").arg(std::floor(100 * suspect->score));
    // Both figures of pixels must fit under a thumbnail.
    const bool isPixels = run()->evaluation.task->groupsPredictions();
    // Of a tag that was missed, its own score says more than the confidence in no tag.
    const bool isMissed = run()->evaluation.task == &multiLabel()
        && prediction.predicted == run()->evaluation.findings->nothing();
    const float confidence = isMissed ? 1 - prediction.confidence : prediction.confidence;
    return joined({isPixels ? tr("%1 px").arg(shortCount(prediction.count)) : QString(),
                   std::isnan(confidence)
                       ? QString()
                       : QString::number(100 * confidence, 'f', isPixels ? 0 : 1) + '%'},
                  " ");
}

QString SampleModel::guessAt(int row) const
{
    const SampleCard* card = cardAt(row);
    if (!m_listing->areEntities || card == nullptr || !card->passage)
        return {};
    return toQt(guessText(run()->evaluation, predictionAt(row), *card->passage));
}

QString SampleModel::sourceAt(int row) const
{
    if (const SampleCard* card = cardAt(row))
        return card->problem.isEmpty() ? card->source : card->problem;
    if (run()->dataset)
        return toQt(run()->dataset->sourceOf(predictionAt(row).sample));
    const QString source = m_listing->areEntities
        ? QString()
        : toQt(sourceOf(run()->evaluation, m_listing->items[row].prediction, nullptr));
    return source.isEmpty() ? tr("sample %1").arg(predictionAt(row).sample) : source;
}

int SampleModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() || !m_listing ? 0 : int(m_listing->items.size());
}

QVariant SampleModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole))
        return {};
    const int row = index.row();
    const QStringList parts = {confidenceAt(row), remarkAt(row), guessAt(row), sourceAt(row)};
    if (role == Qt::DisplayRole)
        return joined(parts, " · ");
    const auto [before, marked, after] = excerptAt(row);
    const QString text = marked.isEmpty() ? before + after : before + '[' + marked + ']' + after;
    return plainToolTip(joined(parts + QStringList{wrapped(text)}, "\n"));
}

} // namespace moduscope
