name: teams
teams: ./teams
