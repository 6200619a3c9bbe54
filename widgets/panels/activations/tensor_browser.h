#pragma once

#include "model/capture/mosaic.h"
#include "model/inspect/portrait.h"
#include "widgets/panels/activations/exhibit.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QStackedWidget;

namespace moduscope {

class HistogramPlot;
class SlicePicker;
class TensorView;
class ThemedPlot;

/// One tensor of any rank: its statistics, a slice or a histogram of it, and ways to save it.
/// All that depends on the tensor's size is done on a worker.
class TensorBrowser : public QWidget {
    Q_OBJECT
public:
    TensorBrowser(Jobs& jobs, Reporter& reporter);

    void setExhibit(Exhibit exhibit);
    /// Lets go of the tensor.
    void clear();
    const Exhibit& exhibit() const { return m_exhibit; }
    /// The one head of attention that is shown, if it is so.
    std::optional<int64_t> head() const;

signals:
    void sliceChanged();

private:
    struct Drawing {
        Exhibit exhibit;
        std::shared_ptr<const Portrait> portrait;
        std::shared_ptr<const Mosaic> mosaic;
    };

    QLayout* createControls();
    void slice();
    void openTile(const Shape& tile);
    void draw();
    QString summary() const;
    /// Null for an empty tensor.
    ThemedPlot* shownPlot() const;
    void savePicture();

    Jobs& m_jobs;
    Reporter& m_reporter;
    NewestJob m_slicing;
    Exhibit m_exhibit;
    /// That of m_exhibit, once it is known.
    std::shared_ptr<const Portrait> m_portrait;
    std::optional<Drawing> m_drawing;

    QLabel* m_summary;
    SlicePicker* m_picker;
    QCheckBox* m_overlay;
    QComboBox* m_scale;
    QCheckBox* m_showsHistogram;
    QCheckBox* m_logarithmic;
    QStackedWidget* m_pages;
    TensorView* m_view;
    HistogramPlot* m_histogram;
    QLabel* m_readout;
};

} // namespace moduscope
