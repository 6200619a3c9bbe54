#pragma once

#include "model/document/cut_meter.h"

#include <QWidget>

class QLineEdit;
class QPushButton;
class QVBoxLayout;

namespace moduscope {

class Banner;
class NextStep;
class ProbeResults;
struct Commands;
class DataSource;
class Document;
class ModuleSelection;
class Prober;
class TuningSettings;

/// Asks where to probe, and shows the study or why there is none.
class ProbesPanel : public QWidget {
    Q_OBJECT
public:
    ProbesPanel(Document& document, ModuleSelection& selection, DataSource& data,
                TuningSettings& settings, Prober& prober, CutMeter& costs,
                const Commands& commands);

private:
    void showState();
    void offerNextStep();

    Document& m_document;
    ModuleSelection& m_selection;
    DataSource& m_data;
    CutMeter& m_costs;
    const Commands& m_commands;
    Prober& m_prober;

    QLineEdit* m_selector;
    QPushButton* m_start;
    Banner* m_banner;
    NextStep* m_hint;
    QAction* m_offer;
    QVBoxLayout* m_layout;
    /// Made for the first study, so that its plots cost nothing at start-up.
    ProbeResults* m_results = nullptr;
};

} // namespace moduscope
