#pragma once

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
    /// Why it could not be read again.
    QString problem;
};

/// Reads the samples that lists ask for, and keeps a bounded number.
/// Each is a job of its own on the quick lane, so an edit waits for one sample at most, and a
/// running evaluation holds up none.
class SampleShelf : public QObject {
    Q_OBJECT
public:
    static constexpr qsizetype defaultBytes = 96'000'000;

    explicit SampleShelf(Jobs& jobs, qsizetype bytes = defaultBytes);

    /// Null until it has arrived. It is good until control returns to the event loop.
    const SampleCard* find(const EvaluationResult& run, int64_t sample) const;
    /// In pixels of the screen. Smaller pictures that are on the shelf are read again on request.
    void setPictureSide(int side) { m_side = side; }
    /// The run must have data. Nothing happens if the sample is on the shelf.
    void request(const RunPtr& run, int64_t sample);

signals:
    void arrived();

private:
    using Request = std::pair<RunPtr, int64_t>;
    struct Entry {
        /// The runs of a project that is opened may have the numbers of earlier ones, whereas a run
        /// at other thresholds has the same samples.
        std::weak_ptr<const Dataset> data;
        std::weak_ptr<const Network> network;
        SampleCard card;
    };

    bool has(const Request& request) const;
    void readNext();

    Jobs& m_jobs;
    int m_side = 160;
    NewestJob m_job;
    std::deque<Request> m_waiting;
    /// By the run's number and the sample.
    QCache<std::pair<int, qint64>, Entry> m_cards;
};

} // namespace moduscope
