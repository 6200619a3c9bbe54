#pragma once

#include "model/capture/predictions.h"
#include "model/data/sound/sound.h"
#include "model/document/analysis.h"
#include "model/document/data_source.h"
#include "model/document/module_selection.h"
#include "model/document/sample_objects.h"
#include "model/eval/tasks/segmentation/pixel_classes.h"
#include "model/graph/cost.h"

#include <QHash>
#include <QImage>

namespace moduscope {

/// One forward pass on the current sample, finished for display.
struct PreviewResult {
    DataSource::Sample sample;
    /// The output shape of every node that ran, by path.
    QHash<QString, QString> shapes;
    QString focus;
    /// What the focused node gave, named as by Capture::tensorsOf().
    NamedTensors outputs;
    /// Of the focused node.
    Cost cost;
    /// The first sample as the model sees it. Null unless it is an image.
    QImage picture;
    /// The inputs' types and shapes, and their first values if they are whole numbers.
    QString inputsText;
    Predictions predictions;
    /// Of the text, and of a decoder's own.
    std::vector<int64_t> tokenIds;
    std::vector<int64_t> decoderIds;
    /// Null unless its pixels have labels.
    std::shared_ptr<const PixelClasses> pixels;
    /// Null unless the model is a detector.
    std::shared_ptr<const SampleObjects> objects;
    /// Null unless the sample is a sound of the data. `picture` then shows that.
    std::shared_ptr<const Sound> sound;
    /// See lastConvolutionalBlock().
    std::optional<std::string> lastBlock;
    QStringList warnings;
    /// Set if the pass did not get to its end.
    std::optional<Problem> failure;
    QString failedNode;
};

struct PreviewRequest {
    DataSource::Pass pass;
    QString focus;
};

/// Keeps a PreviewResult up to date with the model, the sample and the current node. There is none
/// while the model has no input. After a failure inside the model, it has what ran until then.
class Preview : public Analysis<PreviewRequest, PreviewResult> {
    Q_OBJECT
public:
    Preview(Document& document, DataSource& data, ModuleSelection& selection, Jobs& jobs);

    /// The result, if the pass got to its end. Otherwise null.
    const PreviewResult* complete() const
    {
        return !result() || result()->failure ? nullptr : result().get();
    }

signals:
    /// The model, the sample or the device has changed, so any other pass is out of date too.
    void outdated();

private:
    void ended(const Outcome<ResultPtr>& outcome) override;
    void startOver();
    void refresh();

    DataSource& m_data;
    ModuleSelection& m_selection;
};

} // namespace moduscope
