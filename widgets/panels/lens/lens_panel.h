#pragma once

#include <QWidget>

class QTableWidget;

namespace moduscope {

struct Commands;
class LogitLens;
class ModuleSelection;
class NextStep;

/// The logit lens: the token that each block would predict after each token of the prompt.
class LensPanel : public QWidget {
    Q_OBJECT
public:
    LensPanel(ModuleSelection& selection, LogitLens& lens, const Commands& commands);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void showLens();
    void showState();

    LogitLens& m_lens;
    QTableWidget* m_table;
    QWidget* m_key;
    NextStep* m_hint;
    QAction* m_type;
};

} // namespace moduscope
