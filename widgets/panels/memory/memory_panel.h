#pragma once

#include <QWidget>

class QComboBox;
class QLabel;
class QSpinBox;

namespace moduscope {

class Banner;
class MemoryMeter;
class TextTableModel;

/// The memory that a training step would take with what is trainable now.
class MemoryPanel : public QWidget {
    Q_OBJECT
public:
    explicit MemoryPanel(MemoryMeter& meter);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void showEstimate();

    MemoryMeter& m_meter;
    QSpinBox* m_batchSize;
    QSpinBox* m_length;
    QComboBox* m_precision;
    QComboBox* m_optimiser;
    Banner* m_banner;
    QLabel* m_total;
    TextTableModel* m_parts;
};

} // namespace moduscope
