#pragma once

#include "model/data/text/vocabulary.h"
#include "model/document/evaluation_result.h"
#include "model/document/jobs.h"
#include "model/eval/tasks/segmentation/pixel_classes.h"

#include <QCache>
#include <QImage>

#include <deque>
#include <optional>
#include <utility>

namespace moduscope {

/// A sample as a list shows it.
struct SampleCard {
    QString source;
    /// As the model sees it, but no larger than `side`.
    QImage picture;
    int side = 0;
    /// Where it has boxes: the size of the image that they refer to. `picture` is then that image,
    /// and larger, as only parts of it are shown.
    Preprocessing::Size original;
    std::optional<Passage> passage;
    /// Null unless its pixels have labels. They are about as many as the picture's.
    std::shared_ptr<const PixelClasses> pixels;
    /// If explanations are on, and the model has one: see gradCam(), or attributeToTokens() for
    /// `tokenIds`.
    Tensor heat;
    std::vector<int64_t> tokenIds;
    std::vector<double> attribution;
    /// Why it could not be read again.
    QString problem;
};

/// Reads the samples that lists ask for, and keeps a bounded number.
/// Each is a job of its own on the quick lane, so an edit waits for one sample at most, and a
/// running evaluation holds up none. Explanations take longer, and so the long lane.
class SampleShelf : public QObject {
    Q_OBJECT
public:
    static constexpr qsizetype defaultBytes = 96'000'000;

    explicit SampleShelf(Jobs& jobs, qsizetype bytes = defaultBytes);

    /// A prediction of the class -1 is not explained. Null until it has arrived. It is good until
    /// control returns to the event loop.
    const SampleCard* find(const EvaluationResult& run, const Prediction& listed) const;
    /// In pixels of the screen. Smaller pictures that are on the shelf are read again on request.
    void setPictureSide(int side) { m_side = side; }
    /// The run must have data. Nothing happens if the sample is on the shelf.
    void request(const RunPtr& run, const Prediction& listed);

    /// Whether the cards of such a run can say what has spoken for each prediction.
    static bool canExplain(const EvaluationResult& run);
    bool explains() const { return m_explains; }
    /// `vocabulary` is that of a text model.
    void setExplains(bool explains, std::shared_ptr<const Vocabulary> vocabulary);
    const Vocabulary* vocabulary() const { return m_vocabulary.get(); }

signals:
    void arrived();

private:
    /// The run's number and the sample, and the class and the position that are explained, or -1.
    using Key = std::pair<std::pair<int, qint64>, std::pair<qint64, int>>;
    using Request = std::pair<RunPtr, Key>;
    struct Entry {
        /// The runs of a project that is opened may have the numbers of earlier ones, whereas a run
        /// at other thresholds has the same samples.
        std::weak_ptr<const Dataset> data;
        std::weak_ptr<const Network> network;
        SampleCard card;
    };

    Key keyOf(const EvaluationResult& run, const Prediction& listed) const;
    const SampleCard* cardFor(const EvaluationResult& run, const Key& key) const;
    bool has(const Request& request) const;
    void readNext();

    Jobs& m_jobs;
    int m_side = 160;
    NewestJob m_job;
    std::deque<Request> m_waiting;
    QCache<Key, Entry> m_cards;
    bool m_explains = false;
    std::shared_ptr<const Vocabulary> m_vocabulary;
};

} // namespace moduscope
