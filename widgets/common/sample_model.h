#pragma once

#include "model/document/sample_review.h"
#include "model/document/sample_shelf.h"
#include "widgets/common/token_text.h"

#include <QAbstractListModel>

#include <optional>
#include <vector>

namespace moduscope {

/// Some predictions of one run. Their samples are read only once they are looked at.
class SampleModel : public QAbstractListModel {
    Q_OBJECT
public:
    /// A passage cut around the token or the entity. Without one, all is `after`.
    struct Excerpt {
        QString before;
        QString marked;
        QString after;
    };

    SampleModel(SampleShelf& shelf, QObject* parent);

    /// May be null.
    void setListing(SampleReview::ResultPtr listing);
    bool shows(const SampleReview::ResultPtr& listing) const { return listing == m_listing; }
    const RunPtr& run() const { return m_listing->run; }
    const Prediction& predictionAt(int row) const { return m_listing->predictionAt(row); }
    /// Asks for the row's sample if it is not at hand.
    void fetch(int row) const;
    /// Null until it has been fetched, and for a run without data.
    const SampleCard* cardAt(int row) const;
    Excerpt excerptAt(int row) const;
    /// Empty unless the row is a text that has been explained.
    TokenText::Pieces attributionAt(int row) const;
    /// "98.1%", with the number of pixels where they are counted.
    QString confidenceAt(int row) const;
    QString remarkAt(int row) const { return m_listing->remarkAt(row); }

    int rowCount(const QModelIndex& parent) const override;
    /// The text is "98.1% · remark · source".
    QVariant data(const QModelIndex& index, int role) const override;

private:
    Prediction shelvedAt(int row) const;
    /// What was predicted in place of an entity with a wrong boundary.
    QString guessAt(int row) const;
    QString sourceAt(int row) const;

    SampleShelf& m_shelf;
    SampleReview::ResultPtr m_listing;
};

} // namespace moduscope
